find_package(PNG REQUIRED)

d4r_add_test(scoring_test SOURCES alignment_test.cc comparison_test.cc scores_test.cc
             LIBRARIES d4r_clip_fixtures d4r_scoring PNG::PNG)
target_compile_options(scoring_test PRIVATE -O0)
