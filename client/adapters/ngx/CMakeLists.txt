# BRIDGE is the path of the CUDA bridge from the library's folder.
function(add_core target bridge)
  target_sources(${target} PRIVATE
    capabilities.c cuda.c exports.c features.c layer.c log.c modes.c parameters.c request.c vulkan.c
    vulkan_requirements.c ${ARGN})
  target_compile_definitions(${target} PRIVATE NGX_BRIDGE="${bridge}")
  target_include_directories(${target} PRIVATE ../../include)
  target_include_directories(${target} SYSTEM PRIVATE "${D4R_VULKAN_INCLUDE_DIR}")
  d4r_enters_games(${target})
endfunction()

add_library(d4r_ngx SHARED)
add_core(d4r_ngx libcuda.so.1)
target_link_libraries(d4r_ngx PRIVATE d4r_adapter)
# A game may keep parameter objects after it has closed the library.
target_link_options(d4r_ngx PRIVATE LINKER:-z,nodelete)
set_target_properties(d4r_ngx PROPERTIES OUTPUT_NAME nvidia-ngx SOVERSION 1)

if(D4R_WINEGCC)
  add_library(d4r_ngx_wine OBJECT)
  add_core(d4r_ngx_wine ../libcuda.so.1 direct3d.c ${wine_sources})
  find_path(D4R_WINE_INCLUDE_DIR d3d12.h PATH_SUFFIXES wine/wine/windows wine/windows REQUIRED)
  target_include_directories(d4r_ngx_wine SYSTEM PRIVATE "${D4R_WINE_INCLUDE_DIR}")
  target_compile_definitions(d4r_ngx_wine PRIVATE D4R_WINELIB WIN32_LEAN_AND_MEAN)
  d4r_add_wine_dll(nvngx OBJECTS d4r_ngx_wine PREFIX NVSDK_NGX_ ALIASES _nvngx)
endif()
