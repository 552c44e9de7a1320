add_library(d4r_ops STATIC network.cc)
