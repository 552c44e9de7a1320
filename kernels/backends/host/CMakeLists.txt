add_library(d4r_host_device STATIC host_device.cc host_stream.cc)
target_link_libraries(d4r_host_device PUBLIC d4r_device PRIVATE absl::strings Threads::Threads)
set_target_properties(d4r_host_device PROPERTIES POSITION_INDEPENDENT_CODE ON)  # for the tests' HIP runtime
