find_package(prometheus-cpp REQUIRED)

add_library(d4r_metrics STATIC metrics.cc)
target_link_libraries(d4r_metrics PUBLIC d4r_device PRIVATE d4r_wire prometheus-cpp::pull absl::strings)
