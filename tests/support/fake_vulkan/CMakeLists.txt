find_library(D4R_VULKAN_LOADER libvulkan.so.1)
add_library(fake_vulkan MODULE loader.cc)
target_include_directories(fake_vulkan SYSTEM PRIVATE "${D4R_VULKAN_INCLUDE_DIR}")
target_compile_definitions(fake_vulkan PRIVATE REAL_LOADER="${D4R_VULKAN_LOADER}")
set_target_properties(fake_vulkan PROPERTIES OUTPUT_NAME vulkan SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/fake_vulkan")
