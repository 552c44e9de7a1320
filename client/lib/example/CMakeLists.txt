add_executable(d4r-example upscale_disc.c)
target_link_libraries(d4r-example PRIVATE d4r)
