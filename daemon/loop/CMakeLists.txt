pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET libuv)

add_library(d4r_loop STATIC file_watch.cc headroom.cc log.cc loop.cc worker.cc)
target_link_libraries(d4r_loop PUBLIC absl::any_invocable absl::statusor absl::strings Threads::Threads
                      PRIVATE PkgConfig::LIBUV)
