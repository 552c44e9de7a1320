#include "client/vulkan/staging/planes.h"

#include <inttypes.h>

// No driver asks more of a storage buffer's offset.
#define ALIGNMENT 256U

bool d4r_plane_grow(d4r_plane* plane, d4r_format format, VkExtent2D size) {
  const bool wider = d4r_plane_pixel_bytes(format) > d4r_plane_pixel_bytes(plane->format);
  const bool larger = size.width > plane->size.width || size.height > plane->size.height;
  if (wider) plane->format = format;
  if (size.width > plane->size.width) plane->size.width = size.width;
  if (size.height > plane->size.height) plane->size.height = size.height;
  return wider || larger;
}

static void place(d4r_planes* planes, int role, d4r_plane plane) {
  plane.pitch =
      (plane.size.width * d4r_plane_pixel_bytes(plane.format) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  plane.offset = planes->bytes;
  planes->bytes += d4r_plane_bytes(&plane);
  planes->of[role] = plane;
}

bool d4r_planes_create(const d4r_gpu* gpu, const d4r_plane wanted[D4R_RING_ROLES], d4r_planes* planes,
                       d4r_layer_outcome* outcome) {
  *planes = (d4r_planes){0};
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    if (role != D4R_RING_OUTPUT) place(planes, role, wanted[role]);
  }
  place(planes, D4R_RING_OUTPUT, wanted[D4R_RING_OUTPUT]);
  for (int role = 0; role < D4R_RING_ROLES; ++role) {
    const uint64_t bytes = d4r_plane_bytes(&planes->of[role]);
    if (bytes > gpu->max_buffer_range) {
      return d4r_refuse(outcome, D4R_LAYER_NO_MEMORY, role,
                        "it needs a storage buffer of %" PRIu64 " bytes; Vulkan allows %u", bytes,
                        gpu->max_buffer_range);
    }
  }
  planes->exported = !gpu->why_not_exported && d4r_gpu_buffer_create(gpu, planes->bytes, D4R_ON_GPU_EXPORTED,
                                                                     &planes->buffer) == VK_SUCCESS;
  VkResult result =
      planes->exported ? VK_SUCCESS : d4r_gpu_buffer_create(gpu, planes->bytes, D4R_ON_GPU, &planes->buffer);
  if (result == VK_SUCCESS)
    result = d4r_gpu_buffer_create(gpu, sizeof(uint32_t), D4R_ON_GPU, &planes->neural_flag);
  return d4r_succeeds(result, "allocate the frames' memory", outcome);
}

void d4r_planes_destroy(const d4r_gpu* gpu, d4r_planes* planes) {
  d4r_gpu_buffer_destroy(gpu, &planes->neural_flag);
  d4r_gpu_buffer_destroy(gpu, &planes->buffer);
}
