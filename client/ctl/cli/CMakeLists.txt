add_library(d4r_cli STATIC console.cc interrupt.cc json_output.cc program_output.cc screen.cc)
target_compile_options(d4r_cli PRIVATE -O0)
target_link_libraries(d4r_cli PUBLIC d4r_clip d4r_command_line d4r_grpc nlohmann_json::nlohmann_json Threads::Threads)
