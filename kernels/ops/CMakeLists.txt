add_library(d4r_ops STATIC layer_algebra.cc network.cc)
