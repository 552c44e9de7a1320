d4r_add_test(engines_test
  SOURCES capture_test.cc conventions_test.cc denoise_test.cc frames_test.cc guides_test.cc view_runner.cc weight_file_test.cc
  LIBRARIES d4r_test_devices d4r_capture d4r_engines d4r_moving_scene d4r_reference)

d4r_add_test(profile_test SOURCES profile_test.cc LIBRARIES d4r_profile d4r_host_device d4r_instances d4r_test_devices)
target_compile_options(profile_test PRIVATE -O0)
target_sources(engines_test PRIVATE every_engine_test.cc handover_test.cc options_test.cc rules_test.cc)
