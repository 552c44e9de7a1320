add_subdirectory(model)
add_subdirectory(plan)
add_subdirectory(temporal)
add_subdirectory(networks)

add_library(d4r_engines STATIC engine.cc)
target_link_libraries(d4r_engines PUBLIC d4r_temporal PRIVATE d4r_networks)

add_subdirectory(tools)
add_subdirectory(selftest)
add_subdirectory(capture)
add_subdirectory(profile)

file(GLOB weight_files CONFIGURE_DEPENDS weights/*.safetensors)
file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/weights")
foreach(weight_file ${weight_files})
  configure_file(${weight_file} "${CMAKE_BINARY_DIR}/weights/" COPYONLY)
endforeach()
