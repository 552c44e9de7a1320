// The buffer in which a view's images lie row by row, for the daemon: every input, then the output.
#pragma once

#include "client/vulkan/staging/buffer.h"
#include "client/vulkan/staging/formats.h"

typedef struct d4r_plane {
  d4r_format format;  // D4R_FORMAT_NONE: there is no room for this role
  VkExtent2D size;    // the largest
  uint32_t pitch;
  uint64_t offset;
} d4r_plane;

typedef struct d4r_planes {
  d4r_plane of[D4R_RING_ROLES];
  uint64_t bytes;
  d4r_gpu_buffer buffer;
  bool exported;
  d4r_gpu_buffer neural_flag;  // one word: whether the output's plane holds the daemon's picture
} d4r_planes;

static inline uint64_t d4r_plane_bytes(const d4r_plane* plane) {
  return (uint64_t)plane->pitch * plane->size.height;
}

// Widens a plane's format and size until such an image fits. Returns whether that changed anything.
bool d4r_plane_grow(d4r_plane* plane, d4r_format format, VkExtent2D size);

// Takes the format and size of each plane from `wanted`. Destroy the planes after a failure too.
bool d4r_planes_create(const d4r_gpu* gpu, const d4r_plane wanted[D4R_RING_ROLES], d4r_planes* planes,
                       d4r_layer_outcome* outcome);
void d4r_planes_destroy(const d4r_gpu* gpu, d4r_planes* planes);
