d4r_add_test(hip_test
  SOURCES choice_test.cc kernel_driver_test.cc launch_dump_test.cc library_test.cc memory_test.cc occupancy_test.cc
  LIBRARIES d4r_test_devices d4r_engines d4r_hip d4r_hip_library d4r_wave_library)
target_compile_options(hip_test PRIVATE -O0)

add_executable(d4r-dump-launches dump_launches.cc)
target_link_libraries(d4r-dump-launches PRIVATE d4r_test_devices d4r_capture d4r_command_line absl::strings)
set_target_properties(d4r-dump-launches PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/test-bin")
add_dependencies(hip_test d4r-dump-launches fake_hip)
