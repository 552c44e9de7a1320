add_library(d4r INTERFACE)
target_include_directories(d4r INTERFACE ../include)
