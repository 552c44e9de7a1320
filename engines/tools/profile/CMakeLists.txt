find_package(nlohmann_json REQUIRED)

add_library(d4r_profile STATIC command.cc grammar.cc job.cc report.cc search.cc verifier.cc workbench.cc)
target_link_libraries(d4r_profile PUBLIC d4r_device d4r_reference
                                  PRIVATE d4r_backends d4r_command_line d4r_cpu d4r_instances absl::str_format
                                          absl::strings nlohmann_json::nlohmann_json)
# These only read and print.
set_source_files_properties(command.cc grammar.cc report.cc PROPERTIES COMPILE_OPTIONS -Os)

# Otherwise daemon/tools/profile makes the program.
if(D4R_KERNELS_ONLY)
  add_executable(d4r-profile main.cc)
  target_link_libraries(d4r-profile PRIVATE d4r_profile)
endif()

file(GLOB shape_files CONFIGURE_DEPENDS shapes/*.txt)
foreach(shape_file ${shape_files})
  get_filename_component(name ${shape_file} NAME)
  configure_file(${shape_file} "${CMAKE_BINARY_DIR}/shapes/${name}" COPYONLY)
endforeach()
