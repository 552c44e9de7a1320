add_library(d4r_plan INTERFACE)
target_link_libraries(d4r_plan INTERFACE d4r_device)
