// Converts a frame's linear depth on the GPU.
#include "client/cuda_bridge/kernels/linear_depth.h"

D4R_KERNEL void d4r_invert_depth(d4r_depth_job job) {
  D4R_FOR_EACH_PIXEL(job.to) d4r_invert_depth_at(&job, x, y);
}
