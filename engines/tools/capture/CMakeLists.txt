add_library(d4r_capture STATIC
  difference.cc dump.cc files.cc foreign_replay.cc launch.cc migration.cc operands.cc recorder.cc replay.cc
  sandbox.cc scan_outputs.cc)
target_link_libraries(d4r_capture PUBLIC d4r_engines d4r_files d4r_model
                                  PRIVATE d4r_foreign d4r_gpu_launch d4r_module d4r_moving_scene absl::str_format absl::strings)

# What only d4r-replay needs, so that the daemon does not link minizip.
if(NOT D4R_KERNELS_ONLY)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(MINIZIP REQUIRED IMPORTED_TARGET GLOBAL minizip)
  add_library(d4r_inspect STATIC npz.cc phases.cc relations.cc)
  target_link_libraries(d4r_inspect PUBLIC d4r_capture PRIVATE d4r_reference PkgConfig::MINIZIP absl::hash absl::strings)
endif()
