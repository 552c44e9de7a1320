#include "client/cuda_bridge/shim/programs.h"

#include "client/cuda_bridge/settings.h"

#define EMBED(name, file)                                                                  \
  __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" file "\"\n.byte 0\n.popsection"); \
  extern __attribute__((visibility("hidden"))) const char name[]  // NOLINT(bugprone-macro-parentheses)

EMBED(d4r_scale_ptx, "scale.ptx");
EMBED(d4r_arrays_ptx, "arrays.ptx");
EMBED(d4r_depth_ptx, "depth.ptx");

static d4r_status load_arrays(d4r_programs* programs, d4r_error* error) {
  const d4r_driver* driver = d4r_get_driver();
  D4R_CHECK_GPU(driver->load_ptx(&programs->array_module, d4r_arrays_ptx),
                "load the kernels that copy arrays");
  D4R_CHECK_GPU(driver->find_function(&programs->read_texture, programs->array_module, "d4r_read_texture"),
                "find a kernel");
  D4R_CHECK_GPU(driver->find_function(&programs->write_surface, programs->array_module, "d4r_write_surface"),
                "find a kernel");
  return D4R_OK;
}

d4r_status d4r_load_programs(d4r_programs* programs, d4r_error* error) {
  const d4r_driver* driver = d4r_get_driver();
  D4R_CHECK_GPU(driver->load_ptx(&programs->scale_module, d4r_scale_ptx), "load the kernel that scales");
  D4R_CHECK_GPU(driver->find_function(&programs->copy_word, programs->scale_module, "d4r_copy_word"),
                "find a kernel");
  D4R_CHECK_GPU(driver->find_function(&programs->scale, programs->scale_module, "d4r_scale_unless_written"),
                "find a kernel");
  D4R_CHECK_GPU(driver->load_ptx(&programs->depth_module, d4r_depth_ptx), "load the kernel for linear depth");
  D4R_CHECK_GPU(driver->find_function(&programs->invert_depth, programs->depth_module, "d4r_invert_depth"),
                "find a kernel");
  if (!driver->over_hip && d4r_switch_variable("D4R_CUDA_ARRAY_KERNELS", true) &&
      load_arrays(programs, error) != D4R_OK) {
    d4r_log("%s; the driver copies them", error->message);
  }
  return D4R_OK;
}

void d4r_unload_programs(const d4r_programs* programs) {
  if (programs->scale_module) d4r_get_driver()->unload_ptx(programs->scale_module);
  if (programs->depth_module) d4r_get_driver()->unload_ptx(programs->depth_module);
  if (programs->array_module) d4r_get_driver()->unload_ptx(programs->array_module);
}

d4r_cu_result d4r_run(d4r_cu_handle kernel, void* job, uint32_t rows, d4r_cu_handle stream) {
  const d4r_driver* driver = d4r_get_driver();
  return driver->launch(kernel, rows, 1, 1, D4R_SHIM_THREADS, 1, 1, 0, stream, &job, NULL);
}
