add_library(d4r_scheduler STATIC reaper.cc scheduler.cc wait_guard.cc)
target_link_libraries(d4r_scheduler PUBLIC d4r_view)
