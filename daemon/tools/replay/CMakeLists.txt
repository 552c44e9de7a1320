find_package(nlohmann_json REQUIRED)

add_library(d4r_replay STATIC clip_player.cc command.cc examiner.cc report.cc)
target_link_libraries(d4r_replay PRIVATE d4r_backends d4r_cache d4r_command_line d4r_inspect d4r_loop d4r_reference
                                         absl::str_format nlohmann_json::nlohmann_json)
# These only call and print.
set_source_files_properties(command.cc examiner.cc report.cc PROPERTIES COMPILE_OPTIONS -Os)
