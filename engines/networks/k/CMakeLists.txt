add_library(d4r_engine_k STATIC engine_k.cc)
target_link_libraries(d4r_engine_k PUBLIC d4r_model d4r_temporal)
