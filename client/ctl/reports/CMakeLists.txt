add_library(d4r_reports STATIC
  anonymity.cc baseline.cc bench_page.cc conventions.cc judge.cc module_report.cc reports.cc result_folder.cc
  score_report.cc)
target_compile_options(d4r_reports PRIVATE -O0)
target_link_libraries(d4r_reports PUBLIC d4r_game)
set_source_files_properties(judge.cc PROPERTIES COMPILE_OPTIONS -O2)
