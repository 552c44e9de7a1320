find_package(PNG REQUIRED)

add_library(d4r_clip_fixtures STATIC fixtures.cc)
target_link_libraries(d4r_clip_fixtures PUBLIC d4r_scoring GTest::gmock)
target_compile_definitions(d4r_clip_fixtures PRIVATE D4R_SOURCE_DIR="${D4R_ROOT}")

d4r_add_test(clip_test
  SOURCES alignment_test.cc clip_test.cc comparison_test.cc exr_test.cc files_test.cc scores_test.cc
          whole_files_test.cc
  LIBRARIES d4r_clip_fixtures PNG::PNG)
target_compile_options(clip_test PRIVATE -O0)
