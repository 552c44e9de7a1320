set(folder "${CMAKE_BINARY_DIR}/test-bin/ffx")

add_executable(ffx-probe probe.c probe_vulkan.c)
target_include_directories(ffx-probe SYSTEM PRIVATE "${D4R_VULKAN_INCLUDE_DIR}")
target_link_libraries(ffx-probe PRIVATE ${CMAKE_DL_LIBS} pthread)
add_library(ffx-own MODULE own_dependency.c own_library.c)
target_link_options(ffx-own PRIVATE LINKER:-Bsymbolic-functions LINKER:-soname,libamd_fidelityfx_vk.so)
set_target_properties(ffx-probe ffx-own PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${folder}" LIBRARY_OUTPUT_DIRECTORY "${folder}")
add_dependencies(ffx-probe ffx-own d4r_ffx)

if(TARGET d4r_ffx_dlls)
  d4r_add_windows_binary(ffx-own-dependency OUTPUT "${folder}/own_dependency.dll" SOURCES own_dependency.c)
  d4r_add_windows_binary(ffx-own-dll OUTPUT "${folder}/own_library.dll" SOURCES own_library.c
    LINK "${folder}/own_dependency.dll" DEPENDS ffx-own-dependency)
  d4r_add_windows_binary(ffx-own-loader OUTPUT "${folder}/amd_fidelityfx_loader_dx12.dll" SOURCES own_loader.c
    DEFINES WIN32_LEAN_AND_MEAN)
  d4r_add_windows_binary(ffx-probe-exe OUTPUT "${folder}/ffx-probe64.exe"
    SOURCES probe.c probe_d3d12.c probe_vulkan.c DEFINES WIN32_LEAN_AND_MEAN)
  add_dependencies(ffx-probe-exe ffx-own-dll ffx-own-loader d4r_ffx_dlls)
endif()
