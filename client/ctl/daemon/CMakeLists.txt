add_library(d4r_control STATIC control.cc daemon.cc makers.cc private_daemon.cc variables.cc)
target_compile_options(d4r_control PRIVATE -O0)
target_link_libraries(d4r_control PUBLIC d4r d4r_cli PRIVATE d4r_settings)
