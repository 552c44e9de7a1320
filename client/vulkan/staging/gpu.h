// A game's Vulkan device, as staging needs it, and how staging reports a failure.
#pragma once

#include <dispatch.h>  // made by the build
#include <pthread.h>
#include <stdbool.h>
#include <vulkan/vk_layer.h>

#include "client/vulkan/call.h"

#define D4R_MAX_FAMILIES 16

typedef struct d4r_gpu {
  d4r_dispatch vk;  // of the next layer
  VkDevice handle;
  PFN_vkSetDeviceLoaderData adopt;  // for command buffers that the loader has not seen
  VkPhysicalDeviceMemoryProperties memory;
  VkQueueFamilyProperties families[D4R_MAX_FAMILIES];
  uint32_t max_buffer_range;
  float timestamp_ns;
  bool separate_stencil_layouts;
  const char* why_not_exported;     // null if memory can be
  char pci_address[32];             // empty if the driver does not tell
  uint8_t uuids[2 * VK_UUID_SIZE];  // as d4r_import_desc has them
} d4r_gpu;

// All three return false, so that `return d4r_refuse(...)` ends a function that has failed.
__attribute__((format(printf, 4, 5))) bool d4r_refuse(d4r_layer_outcome* outcome, d4r_layer_status status,
                                                      int role, const char* format, ...);
bool d4r_out_of_memory(d4r_layer_outcome* outcome);
// But this one returns true for VK_SUCCESS. `doing` completes "cannot ...".
bool d4r_succeeds(VkResult result, const char* doing, d4r_layer_outcome* outcome);

static inline pthread_mutex_t* d4r_lock_mutex(pthread_mutex_t* mutex) {
  pthread_mutex_lock(mutex);
  return mutex;
}

static inline void d4r_unlock_mutex(pthread_mutex_t* const* mutex) { pthread_mutex_unlock(*mutex); }

// Holds a mutex to the end of the block.
#define D4R_HOLD(mutex) \
  __attribute__((cleanup(d4r_unlock_mutex), unused)) pthread_mutex_t* const held = d4r_lock_mutex(mutex)
