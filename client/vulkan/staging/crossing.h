// The command buffers that go between the two parts of a cut, for one queue family. They are chosen at the
// submit, since only then is it known which daemon there is, and whether it has made a picture.
#pragma once

#include "client/vulkan/staging/planes.h"

typedef struct d4r_crossing {
  VkCommandPool pool;         // null: not made
  VkQueryPool stamps;         // null if the family has no timestamps
  VkCommandBuffer leave;      // gives the planes to the daemon
  VkCommandBuffer resume[2];  // takes them back, and writes the neural flag: by whether there is a picture
  uint64_t left_at;
  bool is_stamped;  // `left_at` is that of the last run
} d4r_crossing;

// Without `host`, the planes pass to the daemon as they are. With it, the inputs are copied there, and the
// output from there.
VkResult d4r_crossing_create(const d4r_gpu* gpu, const d4r_planes* planes, const d4r_gpu_buffer* host,
                             uint32_t family, d4r_crossing* crossing);
void d4r_crossing_destroy(const d4r_gpu* gpu, d4r_crossing* crossing);

// Call it when `leave` has run. Returns the milliseconds from the `leave` before to its `resume`, by the
// GPU's clock, or 0. `was_stamped` says that it was called for that one too.
float d4r_crossing_last_pause(const d4r_gpu* gpu, d4r_crossing* crossing, bool was_stamped);
