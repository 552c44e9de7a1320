# d4r.ini, for d4rd and d4rctl.
add_library(d4r_settings STATIC ini.cc keys.cc settings.cc)
target_compile_options(d4r_settings PRIVATE -O0)
target_link_libraries(d4r_settings PUBLIC d4r_text PRIVATE d4r_files d4r_wire)
