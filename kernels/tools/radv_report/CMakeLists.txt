find_package(nlohmann_json REQUIRED)
find_library(D4R_VULKAN_LOADER vulkan REQUIRED)

add_executable(d4r-dump-shader dump_shader.cc)
target_link_libraries(d4r-dump-shader PRIVATE d4r_ops d4r_vulkan_shaders nlohmann_json::nlohmann_json "${D4R_VULKAN_LOADER}")
target_compile_options(d4r-dump-shader PRIVATE -O0)
set_target_properties(d4r-dump-shader PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/test-bin")
