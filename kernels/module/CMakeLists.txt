add_library(d4r_module STATIC code_object.cc kernel_file.cc)
target_link_libraries(d4r_module PUBLIC absl::statusor PRIVATE d4r_files absl::strings)
set_target_properties(d4r_module PROPERTIES POSITION_INDEPENDENT_CODE ON)  # for the tests' HIP runtime

add_subdirectory(template)
