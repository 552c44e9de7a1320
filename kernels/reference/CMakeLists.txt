add_library(d4r_reference STATIC back.cc cnn.cc denoise.cc device.cc direct.cc fp8_block.cc front.cc inputs.cc layers.cc one_pass.cc product.cc
            scan.cc swin.cc)
target_link_libraries(d4r_reference PUBLIC d4r_device PRIVATE d4r_host_device)
