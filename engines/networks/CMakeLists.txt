add_library(d4r_engines STATIC engine_list.cc e/engine_e.cc k/engine_k.cc m/engine_m.cc q/engine_q.cc
  rr/camera.cc rr/engine_rr.cc)
target_link_libraries(d4r_engines PUBLIC d4r_model d4r_temporal PRIVATE d4r_instances)
