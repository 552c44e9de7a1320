find_package(prometheus-cpp REQUIRED)

add_library(d4r_metrics STATIC http_server.cc metrics.cc samples.cc series.cc)
# These only make series, or print them.
set_source_files_properties(http_server.cc samples.cc series.cc PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(d4r_metrics PUBLIC d4r_device PRIVATE d4r_wire prometheus-cpp::pull absl::strings)
