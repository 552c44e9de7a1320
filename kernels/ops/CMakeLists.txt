add_library(d4r_ops STATIC convolution.cc layer_algebra.cc network.cc)
