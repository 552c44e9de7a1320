# What `cmake --install` and the packages hold. The programs find the rest from their own place, so the folders
# are fixed and no file names the prefix.
include(CMakePackageConfigHelpers)

add_subdirectory(manual)
add_custom_target(d4r_installed)
add_dependencies(d4r_installed d4rd d4rctl d4r_game_libraries d4r_code_objects d4r_demo d4r_manual)

set_target_properties(d4rctl PROPERTIES INSTALL_RPATH "$ORIGIN/../lib" BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS d4rd d4rctl DESTINATION bin)
# Links to d4rd.
install(FILES "${CMAKE_BINARY_DIR}/bin/d4r-profile" "${CMAKE_BINARY_DIR}/bin/d4r-replay" DESTINATION bin)

# Folding identical functions makes the programs a tenth smaller. GNU's default linker cannot.
include(CheckLinkerFlag)
set(folding -fuse-ld=gold LINKER:--icf=safe)
check_linker_flag(CXX "${folding}" D4R_LINKER_FOLDS)
if(D4R_LINKER_FOLDS AND NOT D4R_SANITIZE)
  foreach(program d4rd d4rctl)
    target_link_options(${program} PRIVATE ${folding} LINKER:--gc-sections)
  endforeach()
endif()

# For games. Only d4rctl run puts lib/d4r on the search path, since its names are NVIDIA's.
foreach(library d4r_ngx d4r_cuda_bridge)
  if(TARGET ${library})
    set_target_properties(${library} PROPERTIES INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)
    install(TARGETS ${library} DESTINATION lib/d4r)
  endif()
endforeach()
if(D4R_WINEGCC)
  install(DIRECTORY "${CMAKE_BINARY_DIR}/lib/d4r/wine" DESTINATION lib/d4r)
endif()

# For programs that call libd4r.
install(TARGETS d4r d4r_vulkan EXPORT d4r DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY "${D4R_ROOT}/client/include/" DESTINATION include)
install(EXPORT d4r FILE d4r-config.cmake NAMESPACE d4r:: DESTINATION lib/cmake/d4r)
write_basic_package_version_file(d4r-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/d4r-config-version.cmake" DESTINATION lib/cmake/d4r)
configure_file(packaging/d4r.pc.in d4r.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/d4r.pc" DESTINATION lib/pkgconfig)

install(DIRECTORY "${CMAKE_BINARY_DIR}/weights" "${CMAKE_BINARY_DIR}/module-template" "${CMAKE_BINARY_DIR}/shapes" sample
        DESTINATION share/d4r)
foreach(target ${D4R_BUILT_GPU_TARGETS})
  install(DIRECTORY "${CMAKE_BINARY_DIR}/kernels/${target}" DESTINATION share/d4r/kernels)
endforeach()

install(DIRECTORY prometheus grafana DESTINATION share/d4r)
install(DIRECTORY systemd/ DESTINATION lib/systemd/user)
install(FILES "${D4R_ROOT}/LICENSE" "${D4R_ROOT}/client/lib/example/upscale_disc.c" DESTINATION share/doc/d4r)

include(packaging/notices.cmake)
include(packaging/packages.cmake)
