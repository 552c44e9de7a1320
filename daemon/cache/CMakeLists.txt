pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)

add_library(d4r_cache STATIC cache.cc digest.cc)
target_link_libraries(d4r_cache PUBLIC d4r_files d4r_loop PRIVATE PkgConfig::LIBMD)

add_library(d4r_tuning STATIC tuning.cc)
target_link_libraries(d4r_tuning PUBLIC d4r_cache d4r_device PRIVATE d4r_instances)
