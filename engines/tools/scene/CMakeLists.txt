add_library(d4r_moving_scene STATIC moving_scene.cc)
