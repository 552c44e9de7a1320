// Linear depth, as the inverted depth that engines take. For the GPU and for the host.
#pragma once

#include "client/cuda_bridge/kernels/gpu.h"
#include "client/lib/linear_depth.h"

static inline float d4r_half_magnitude(uint16_t half) {
  const uint32_t code = half & 0x7fffU;
  if (code < 0x400) return (float)code * 0x1p-24F;
  const uint32_t bits = (code << 13) + ((code < 0x7c00 ? 112U : 224U) << 23);
  float value = 0;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

static inline void d4r_invert_depth_at(const d4r_depth_job* job, uint32_t x, uint32_t y) {
  const void* from = d4r_pixel_at(&job->from, x, y, job->pixel_bytes);
  const float distance =
      job->halves ? d4r_half_magnitude(*(const uint16_t*)from) : __builtin_fabsf(*(const float*)from);
  // Sky is far away, zero or NaN.
  *(float*)d4r_pixel_at(&job->to, x, y, sizeof(float)) = distance > 0 ? D4R_LINEAR_NEAR / distance : 0;
}
