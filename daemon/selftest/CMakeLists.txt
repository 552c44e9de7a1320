find_package(nlohmann_json REQUIRED)

add_library(d4r_engine_check STATIC child.cc engine_check.cc self_tester.cc verdict.cc)
target_link_libraries(d4r_engine_check PUBLIC d4r_backends d4r_cache d4r_selftest
                                       PRIVATE d4r_reference d4r_wire absl::str_format nlohmann_json::nlohmann_json)
set_source_files_properties(verdict.cc PROPERTIES COMPILE_OPTIONS -Os)
