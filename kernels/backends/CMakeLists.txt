add_library(d4r_backends INTERFACE)
