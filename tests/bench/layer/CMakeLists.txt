add_executable(d4r-layer-bench bench.cc commands.cc engine_tally.cc frame.cc game.cc main.cc)
d4r_add_test_shaders(d4r-layer-bench load.comp)
target_link_libraries(d4r-layer-bench PRIVATE d4r_command_line d4r_layer_game d4r_grpc)
set_source_files_properties(engine_tally.cc main.cc PROPERTIES COMPILE_OPTIONS -O0)
