find_package(nlohmann_json REQUIRED)

d4r_add_test(e2e_test
  SOURCES bad_input_test.cc bench_test.cc command_test.cc daemon_test.cc engines_test.cc hip_test.cc process.cc
          selftest_test.cc upscale_test.cc user.cc
  LIBRARIES d4r_clip_fixtures d4r_moving_scene d4r_scoring nlohmann_json::nlohmann_json)
target_compile_definitions(e2e_test PRIVATE D4R_BUILD_DIR="${CMAKE_BINARY_DIR}")
target_compile_options(e2e_test PRIVATE -O0)
add_dependencies(e2e_test d4rctl d4rd fake_hip d4r-switch-bench)

target_sources(e2e_test PRIVATE module_test.cc)
target_link_libraries(e2e_test PRIVATE d4r_backends d4r_capture)
