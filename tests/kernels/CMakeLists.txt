d4r_add_test(kernels_test
  SOURCES code_object_test.cc conformance.cc formats_test.cc stream_test.cc cpu_test.cc input_ops_test.cc product_test.cc swin_test.cc
          cnn_ops_test.cc denoise_ops_test.cc fp8_test.cc temporal_ops_test.cc
  LIBRARIES d4r_test_devices d4r_module d4r_reference)
target_sources(kernels_test PRIVATE lowering_test.cc one_pass_test.cc optional_ops_test.cc tensor_ops_test.cc)

add_subdirectory("${D4R_ROOT}/kernels/tools/radv_report" radv_report)
