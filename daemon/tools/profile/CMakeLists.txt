add_executable(d4r-profile main.cc)
target_link_libraries(d4r-profile PRIVATE d4r_profile d4r_tuning)
