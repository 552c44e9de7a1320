# The demonstration game. It and its own FidelityFX libraries link nothing else of d4r but the writer of files.
find_program(D4R_GLSLANG glslangValidator REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(XCB REQUIRED IMPORTED_TARGET xcb)

set(folder "${CMAKE_BINARY_DIR}/share/d4r/demo")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${folder}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${folder}")
install(DIRECTORY "${folder}" DESTINATION share/d4r USE_SOURCE_PERMISSIONS)

add_executable(d4r_demo_unpack unpack.cc)
target_link_libraries(d4r_demo_unpack PRIVATE d4r_scoring)
target_link_options(d4r_demo_unpack PRIVATE $<$<CONFIG:Release>:-s>)
set_target_properties(d4r_demo_unpack PROPERTIES OUTPUT_NAME unpack)
add_custom_command(OUTPUT "${folder}/sample.reel"
  COMMAND d4r_demo_unpack "${D4R_ROOT}/deploy/sample" "${folder}/sample.reel"
  DEPENDS d4r_demo_unpack "${D4R_ROOT}/deploy/sample/clip.json"
  COMMENT "Unpacking the sample for the game"
  VERBATIM)
add_custom_target(d4r_demo ALL DEPENDS "${folder}/sample.reel")

set(generated "${CMAKE_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}/demo_shaders")
foreach(stage vert frag)
  set(header "${generated}/demo_shaders/show.${stage}.h")
  add_custom_command(OUTPUT "${header}"
    COMMAND "${D4R_GLSLANG}" --quiet -V --vn show_${stage} -o "${header}" "${CMAKE_CURRENT_SOURCE_DIR}/game/show.${stage}"
    DEPENDS game/show.${stage}
    COMMENT "Compiling shader show.${stage}"
    VERBATIM)
  list(APPEND shaders "${header}")
endforeach()
add_custom_target(d4r_demo_shaders DEPENDS ${shaders})

set(game game/fail.c game/formats.c game/main.c game/options.c game/reader.c game/view.c game/vulkan.c
         game/vulkan_device.c game/vulkan_pipeline.c game/writer.c
         upscalers/d4r.c upscalers/dlss.c upscalers/fsr.c upscalers/xess.c)

add_executable(d4r_demo_game ${game} game/system_linux.c game/window_linux.c)
target_include_directories(d4r_demo_game SYSTEM PRIVATE "${generated}" "${D4R_VULKAN_INCLUDE_DIR}")
target_include_directories(d4r_demo_game PRIVATE ../include)
target_link_libraries(d4r_demo_game PRIVATE d4r_draft PkgConfig::XCB ${CMAKE_DL_LIBS})
# A RUNPATH, which LD_LIBRARY_PATH goes before.
target_link_options(d4r_demo_game PRIVATE LINKER:--enable-new-dtags)
set_target_properties(d4r_demo_game PROPERTIES OUTPUT_NAME game INSTALL_RPATH "$ORIGIN:$ORIGIN/../../../lib"
                      BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(d4r_demo_game d4r_demo_shaders)

add_library(d4r_demo_fidelityfx MODULE fidelityfx/effects.c fidelityfx/scale_vulkan.c)
target_include_directories(d4r_demo_fidelityfx SYSTEM PRIVATE "${D4R_VULKAN_INCLUDE_DIR}")
set_target_properties(d4r_demo_fidelityfx PROPERTIES OUTPUT_NAME amd_fidelityfx_vk C_VISIBILITY_PRESET hidden)
add_dependencies(d4r_demo d4r_demo_game d4r_demo_fidelityfx)

if(D4R_MINGW_CC)
  d4r_add_windows_binary(d4r_demo_exe OUTPUT "${folder}/game.exe"
    SOURCES ${game} game/d3d11.c game/d3d12.c game/d3d12_pipeline.c game/system_windows.c game/window_windows.c
    LINK -municode -ld3d12 -ld3dcompiler -ldxgi
    DEPENDS d4r_demo_shaders)
  add_dependencies(d4r_demo d4r_demo_exe)

  function(add_fidelityfx_dll name)
    list(TRANSFORM ARGN PREPEND fidelityfx/)
    d4r_add_windows_binary(d4r_demo_${name} OUTPUT "${folder}/amd_fidelityfx_${name}.dll" SOURCES ${ARGN})
    add_dependencies(d4r_demo d4r_demo_${name})
  endfunction()
  add_fidelityfx_dll(vk effects.c scale_vulkan.c)
  add_fidelityfx_dll(dx12 effects.c scale_d3d12.c)
  # SDK 2 has these three in place of that one.
  add_fidelityfx_dll(loader_dx12 loader.c)
  add_fidelityfx_dll(upscaler_dx12 effects.c scale_d3d12.c)
  add_fidelityfx_dll(framegeneration_dx12 effects.c scale_d3d12.c)
endif()
