find_package(nlohmann_json REQUIRED)

add_executable(d4r-engine bench.cc main.cc raw_frames.cc)
target_link_libraries(d4r-engine PRIVATE d4r_backends d4r_command_line d4r_engines d4r_files d4r_moving_scene
                                         absl::strings nlohmann_json::nlohmann_json)
