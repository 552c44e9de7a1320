// The shim's kernels, for the host: one thread after another.
#pragma once

#include <string.h>

#include "tests/support/fake_cuda/driver.h"

static __thread uint32_t thread_index, block_index, block_count;
#define D4R_KERNEL static
#define D4R_THREAD thread_index
#define D4R_BLOCK block_index
#define D4R_BLOCKS block_count

static void d4r_fetch(uint64_t texture, uint32_t x, uint32_t y, float texel[4]);
static uint32_t d4r_two_halves(float low, float high);
static void d4r_store(uint64_t surface, uint32_t x_bytes, uint32_t y, const uint32_t words[4],
                      uint32_t bytes);

#include "client/cuda_bridge/kernels/arrays.c"
#include "client/cuda_bridge/kernels/depth.c"
#include "client/cuda_bridge/kernels/scale.c"

// The start of the stand-in HIP runtime's array.
typedef struct {
  char* pixels;
  d4r_cu_array_desc desc;
} host_array;

static const host_array* array_of(uint64_t object) { return ((const d4r_cu_resource*)object)->array; }

static void d4r_fetch(uint64_t texture, uint32_t x, uint32_t y, float texel[4]) {
  const host_array* array = array_of(texture);
  for (size_t channel = 0; channel < 4; ++channel) {
    const size_t index = (y * array->desc.width + x) * array->desc.channels + channel;
    texel[channel] = channel >= array->desc.channels     ? 0
                     : array->desc.format == D4R_CU_HALF ? (float)((const _Float16*)array->pixels)[index]
                                                         : ((const float*)array->pixels)[index];
  }
}

static uint32_t d4r_two_halves(float low, float high) {
  const _Float16 halves[] = {(_Float16)low, (_Float16)high};
  uint32_t pair = 0;
  memcpy(&pair, halves, sizeof pair);
  return pair;
}

static void d4r_store(uint64_t surface, uint32_t x_bytes, uint32_t y, const uint32_t words[4],
                      uint32_t bytes) {
  const host_array* array = array_of(surface);
  memcpy(array->pixels + y * array->desc.width * bytes + x_bytes, words, bytes);
}
