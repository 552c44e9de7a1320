d4r_add_test(kernels_test
  SOURCES conformance.cc cpu_test.cc input_ops_test.cc swin_test.cc temporal_ops_test.cc
  LIBRARIES d4r_test_devices d4r_reference)
