add_library(d4r_ops INTERFACE)
