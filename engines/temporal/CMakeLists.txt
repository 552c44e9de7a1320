add_library(d4r_temporal STATIC frame.cc)
target_link_libraries(d4r_temporal PUBLIC d4r_device absl::strings)
