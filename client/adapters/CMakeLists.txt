# What every adapter is built with: on Linux, and under Wine.
add_library(d4r_adapter STATIC graphics.c platform_linux.c)
target_include_directories(d4r_adapter PUBLIC ../include)
target_include_directories(d4r_adapter SYSTEM PUBLIC "${D4R_VULKAN_INCLUDE_DIR}")
target_link_libraries(d4r_adapter PUBLIC d4r_log d4r_vulkan_transport ${CMAKE_DL_LIBS})
d4r_enters_games(d4r_adapter)

set(wine_sources graphics.c platform_windows.c ../d3d/formats.c ../d3d/guids.c ../d3d/marker.c ../d3d/transport11.c
    ../d3d/transport12.c ../log/log.c ../vulkan/transport.c)
list(TRANSFORM wine_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

# add_stand_in(TARGET NAMES NAME... SOURCES FILE...)
#
# One DLL that Wine loads in place of a game's DLLs of these names. Adds the target TARGETs.
function(add_stand_in target)
  cmake_parse_arguments(arg "" "" "NAMES;SOURCES" ${ARGN})
  list(TRANSFORM arg_NAMES REPLACE ".+" "${D4R_WINE_DIR}/x86_64-windows/\\0.dll" OUTPUT_VARIABLE copies)
  list(POP_FRONT copies dll)
  d4r_add_windows_binary(${target} OUTPUT "${dll}" BUILTIN DEFINES WIN32_LEAN_AND_MEAN
    SOURCES ${arg_SOURCES} ${wine_sources} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/games_dll.c")
  foreach(copy ${copies})
    add_custom_command(OUTPUT "${copy}" COMMAND "${CMAKE_COMMAND}" -E copy "${dll}" "${copy}"
      DEPENDS "${dll}" ${target} VERBATIM)
  endforeach()
  add_custom_target(${target}s ALL DEPENDS ${copies})
  add_dependencies(d4r_game_libraries ${target}s)
endfunction()

add_subdirectory(native)
add_subdirectory(ffx)
add_subdirectory(ngx)
add_subdirectory(xess)
