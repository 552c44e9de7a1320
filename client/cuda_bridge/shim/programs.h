// The shim's kernels, loaded into a context.
#pragma once

#include "client/cuda_bridge/kernels/jobs.h"
#include "client/cuda_bridge/shim/check.h"

typedef struct d4r_programs {
  d4r_cu_handle scale_module;
  d4r_cu_handle copy_word;
  d4r_cu_handle scale;
  d4r_cu_handle depth_module;
  d4r_cu_handle invert_depth;
  d4r_cu_handle array_module;
  d4r_cu_handle read_texture;  // these two may be null: the driver then copies arrays
  d4r_cu_handle write_surface;
} d4r_programs;

// Unload after a failure too.
d4r_status d4r_load_programs(d4r_programs* programs, d4r_error* error);
void d4r_unload_programs(const d4r_programs* programs);

// With a block for each of `rows`.
d4r_cu_result d4r_run(d4r_cu_handle kernel, void* job, uint32_t rows, d4r_cu_handle stream);
