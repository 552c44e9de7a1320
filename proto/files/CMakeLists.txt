# The one way to read and write a file. Every folder may use it.
add_library(d4r_draft STATIC draft.c)
target_compile_definitions(d4r_draft PRIVATE _GNU_SOURCE)
set_target_properties(d4r_draft PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_library(d4r_files STATIC files.cc folders.cc input_files.cc)
target_link_libraries(d4r_files PUBLIC absl::statusor absl::strings PRIVATE d4r_draft)
set_target_properties(d4r_files PROPERTIES POSITION_INDEPENDENT_CODE ON)
