add_subdirectory(shaders)

find_path(D4R_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
add_library(d4r_vulkan_backend STATIC
  batch.cc context.cc instance.cc memory.cc pipelines.cc survey.cc vulkan_device.cc vulkan_stream.cc)
target_include_directories(d4r_vulkan_backend SYSTEM PUBLIC "${D4R_VULKAN_INCLUDE_DIR}")
target_link_libraries(d4r_vulkan_backend PUBLIC d4r_gpu_backend
  PRIVATE d4r_files d4r_host_device d4r_vulkan_shaders absl::str_format absl::strings ${CMAKE_DL_LIBS})
