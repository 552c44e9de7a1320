add_library(d4r_findings STATIC findings.cc hip_package.cc)
target_compile_options(d4r_findings PRIVATE -O0)
target_link_libraries(d4r_findings PUBLIC d4r_cli)
