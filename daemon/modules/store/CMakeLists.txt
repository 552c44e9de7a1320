add_library(d4r_store STATIC kernel_store.cc manifest.cc native_kernel.cc)
target_link_libraries(d4r_store PUBLIC d4r_metrics PRIVATE d4r_files d4r_module d4r_text absl::strings absl::str_format)
