add_library(d4r_cuda STATIC cuda_buffers.cc cuda_device.cc cuda_stream.cc driver.cc kernel_set.cc)
target_link_libraries(d4r_cuda PUBLIC d4r_device PRIVATE d4r_gpu_launch d4r_module absl::strings ${CMAKE_DL_LIBS})
