add_library(d4r_cpu STATIC cpu_device.cc)
target_link_libraries(d4r_cpu PUBLIC d4r_device PRIVATE d4r_host_device d4r_reference)
