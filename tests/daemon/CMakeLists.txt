add_library(d4r_faulty_device STATIC ../support/faulty_device.cc)
target_link_libraries(d4r_faulty_device PUBLIC d4r_device)
target_compile_options(d4r_faulty_device PRIVATE -O0)

add_executable(fake_d4rd ../support/fake_daemon.cc ../support/fake_engine.cc ../support/fake_gpu.cc
               ../support/faulty_system.cc)
# The linker sends the calls that this file lists to it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../support/faulty_system.cc)
file(STRINGS ../support/faulty_system.cc faulty_calls REGEX "^D4R_MAY_FAIL")
list(TRANSFORM faulty_calls REPLACE "^D4R_MAY_FAIL.([^,]+),.*" "LINKER:--wrap=\\1")
target_link_options(fake_d4rd PRIVATE ${faulty_calls})
target_link_libraries(fake_d4rd PRIVATE d4r_process d4r_backends d4r_faulty_device d4r_command_line)
set_target_properties(fake_d4rd PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/test-bin")

# tests/client/lib uses it too. These tests spend their time waiting, so they are compiled the quick way.
add_library(d4r_daemon_support STATIC ../support/daemon_client.cc ../support/daemon_process.cc)
target_link_libraries(d4r_daemon_support PUBLIC d4r d4r_grpc GTest::gtest)
target_compile_definitions(d4r_daemon_support PUBLIC FAKE_DAEMON_PATH="$<TARGET_FILE:fake_d4rd>")
target_compile_options(d4r_daemon_support PUBLIC -O0)
add_dependencies(d4r_daemon_support fake_d4rd)

d4r_add_test(daemon_test
  SOURCES frames_test.cc gpu_choice_test.cc lifecycle_test.cc limits_test.cc memory_test.cc parts_test.cc
          protocol_test.cc real_engines_test.cc scheduling_test.cc shortage_test.cc switching_test.cc
  LIBRARIES d4r_daemon_support d4r_process d4r_engines d4r_host_device d4r_moving_scene)
target_compile_definitions(daemon_test PRIVATE D4RD_PATH="$<TARGET_FILE:d4rd>")
add_dependencies(daemon_test d4rd)
if(gfx1201 IN_LIST D4R_BUILT_GPU_TARGETS)
  add_dependencies(daemon_test fake_hip)
endif()

d4r_add_test(selftest_test SOURCES cache_test.cc engine_check_test.cc self_tester_test.cc tuning_test.cc
             LIBRARIES d4r_process d4r_clip_fixtures d4r_cpu d4r_instances d4r_profile d4r_tuning)
target_compile_options(selftest_test PRIVATE -O0)

add_library(test_module MODULE ../support/test_module.cc)
target_link_libraries(test_module PRIVATE d4r_cpu)
d4r_add_test(module_test SOURCES module_test.cc LIBRARIES d4r_daemon_support d4r_process d4r_capture d4r_clip_fixtures)
target_compile_definitions(module_test PRIVATE
  D4RD_PATH="$<TARGET_FILE:d4rd>" TEST_MODULE_PATH="$<TARGET_FILE:test_module>")
add_dependencies(module_test d4rd test_module)

d4r_add_test(faults_test SOURCES faults/allocation_test.cc faults/lost_device_test.cc faults/module_test.cc
             LIBRARIES d4r_daemon_support d4r_backends d4r_engines d4r_faulty_device d4r_module)
target_compile_definitions(faults_test PRIVATE TEST_MODULE_PATH="$<TARGET_FILE:test_module>")
add_dependencies(faults_test test_module)
