pkg_check_modules(LIBMD REQUIRED IMPORTED_TARGET libmd)

add_library(d4r_verbs STATIC
  bench.cc bug_report.cc capture_verbs.cc dll.cc doctor.cc engine_verbs.cc manifest.cc module_verbs.cc profile_verb.cc
  queries.cc replay_verbs.cc run.cc selftest.cc settings_verb.cc spool.cc top.cc upscale.cc)
target_compile_options(d4r_verbs PRIVATE -O0)
target_link_libraries(d4r_verbs PUBLIC d4r_launch d4r_reports
                                PRIVATE d4r_fatbin absl::time PkgConfig::LIBMD PkgConfig::MINIZIP)
set_source_files_properties(bench.cc dll.cc spool.cc upscale.cc PROPERTIES COMPILE_OPTIONS -O2)
