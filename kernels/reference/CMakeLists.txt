add_library(d4r_reference STATIC back.cc device.cc front.cc inputs.cc quad.cc swin.cc)
target_link_libraries(d4r_reference PUBLIC d4r_device PRIVATE d4r_host_device)
