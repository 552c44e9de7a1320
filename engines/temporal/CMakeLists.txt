add_library(d4r_temporal STATIC frame.cc one_pass.cc overlay.cc temporal_stages.cc)
target_link_libraries(d4r_temporal PUBLIC d4r_device d4r_plan absl::strings)
