add_subdirectory(wave_model)
add_subdirectory(fake_hip)
add_subdirectory(fake_cuda)

add_library(d4r_test_devices STATIC test_devices.cc)
target_link_libraries(d4r_test_devices PUBLIC d4r_backends GTest::gtest PRIVATE d4r_wave_model)
target_compile_definitions(d4r_test_devices PRIVATE D4R_HAS_WAVE_MODELS=$<NOT:$<BOOL:${D4R_SANITIZE}>>)

if(NOT D4R_KERNELS_ONLY)
  add_library(d4r_clip_fixtures STATIC clip_fixtures.cc)
  target_link_libraries(d4r_clip_fixtures PUBLIC d4r_clip GTest::gmock)
  target_compile_definitions(d4r_clip_fixtures PRIVATE D4R_SOURCE_DIR="${D4R_ROOT}")
  target_compile_options(d4r_clip_fixtures PRIVATE -O0)
endif()
