add_library(d4r_device INTERFACE)
target_link_libraries(d4r_device INTERFACE d4r_ops absl::status absl::statusor)
