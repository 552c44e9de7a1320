find_path(D4R_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
find_program(D4R_GLSLANG glslangValidator REQUIRED)

set(generated "${CMAKE_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}/ngx_shaders")

# Makes ngx_shaders/NAME.h, which defines ngx_NAME_code.
function(add_shader name source)
  set(header "${generated}/ngx_shaders/${name}.h")
  add_custom_command(OUTPUT "${header}"
    COMMAND "${D4R_GLSLANG}" --quiet -V "-I${PROJECT_SOURCE_DIR}" ${ARGN} --vn ngx_${name}_code -o "${header}"
            "${CMAKE_CURRENT_SOURCE_DIR}/vulkan/shaders/${source}"
    DEPENDS vulkan/shaders/${source} vulkan/shaders/common.glsl vulkan/shaders/interface.h ../lib/linear_depth.h
    COMMENT "Compiling shader ${name}"
    VERBATIM)
  set(shaders ${shaders} "${header}" PARENT_SCOPE)
endfunction()

add_shader(control control.comp)
add_shader(stage stage.comp)
add_shader(compose_unnamed compose.comp)
foreach(format rgba16f rgba32f r11f_g11f_b10f rgb10_a2 rgba8 rgba16)
  add_shader(compose_${format} compose.comp -DFORMAT=${format})
endforeach()
add_custom_target(d4r_ngx_shaders DEPENDS ${shaders})

# BRIDGE is the path of the CUDA bridge from the library's folder.
function(add_core target platform bridge)
  target_sources(${target} PRIVATE
    capabilities.c cuda_front.c exports.c features.c log.c modes.c parameters.c request.c platform_${platform}.c
    vulkan/buffer.c vulkan/channel.c vulkan/courier.c vulkan/device.c vulkan/event_wait.c vulkan/exchange.c
    vulkan/formats.c vulkan/front.c vulkan/layout.c vulkan/pipelines.c vulkan/record.c vulkan/requirements.c
    vulkan/settings.c)
  target_compile_definitions(${target} PRIVATE NGX_BRIDGE="${bridge}")
  target_include_directories(${target} SYSTEM PRIVATE "${generated}" "${D4R_VULKAN_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE d4r)
  add_dependencies(${target} d4r_ngx_shaders)
  d4r_enters_games(${target})
endfunction()

add_library(d4r_ngx SHARED)
add_core(d4r_ngx linux libcuda.so.1)
# A game may close the library while a feature's thread runs.
target_link_options(d4r_ngx PRIVATE LINKER:-z,nodelete)
set_target_properties(d4r_ngx PROPERTIES OUTPUT_NAME nvidia-ngx SOVERSION 1)

if(D4R_WINEGCC)
  add_library(d4r_ngx_wine OBJECT)
  add_core(d4r_ngx_wine wine ../libcuda.so.1)
  target_compile_definitions(d4r_ngx_wine PRIVATE NGX_WINE)
  d4r_add_wine_dll(nvngx OBJECTS d4r_ngx_wine PREFIX NVSDK_NGX_ LIBRARIES d4r ALIASES _nvngx)
endif()
