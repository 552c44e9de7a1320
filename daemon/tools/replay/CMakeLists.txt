find_package(nlohmann_json REQUIRED)

add_executable(d4r-replay clip_player.cc examiner.cc main.cc report.cc)
target_link_libraries(d4r-replay PRIVATE d4r_backends d4r_cache d4r_command_line d4r_inspect d4r_loop d4r_reference
                                         absl::str_format nlohmann_json::nlohmann_json)
# These only call and print.
set_source_files_properties(examiner.cc main.cc report.cc PROPERTIES COMPILE_OPTIONS -Os)
