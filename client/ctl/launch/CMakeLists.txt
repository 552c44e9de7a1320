add_library(d4r_launch STATIC
  flatpak.cc game_files.cc game_folder.cc launch_log.cc launch_settings.cc run_environment.cc wine_prefix.cc)
target_compile_options(d4r_launch PRIVATE -O0)
target_link_libraries(d4r_launch PUBLIC d4r_control d4r_findings d4r_settings PRIVATE absl::time)

# What a Linux game's search path gets when it is to keep its own libcuda.
file(MAKE_DIRECTORY "${D4R_GAME_DIR}/upscalers")
foreach(library libamd_fidelityfx_vk.so libnvidia-ngx.so libnvidia-ngx.so.1)
  file(CREATE_LINK "../${library}" "${D4R_GAME_DIR}/upscalers/${library}" SYMBOLIC)
endforeach()
install(DIRECTORY "${D4R_GAME_DIR}/upscalers" DESTINATION lib/d4r)
