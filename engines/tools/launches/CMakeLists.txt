find_package(nlohmann_json REQUIRED)

add_executable(d4r-launches main.cc)
target_link_libraries(d4r-launches PRIVATE d4r_backends d4r_command_line d4r_engines d4r_gpu_launch d4r_host_device
                                           absl::strings nlohmann_json::nlohmann_json)
