add_library(d4r_process STATIC
  control_port.cc daemon.cc idle_watch.cc listener.cc live_settings.cc metrics_port.cc open_catalog.cc restart.cc
  service_manager.cc settings_watch.cc socket_dir.cc)
target_link_libraries(d4r_process PUBLIC d4r_gate d4r_server PRIVATE d4r_grpc d4r_store d4r_tuning)
set_source_files_properties(live_settings.cc settings_watch.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(d4rd main.cc)
target_link_libraries(d4rd PRIVATE d4r_process d4r_profile_command d4r_replay d4r_command_line)
# The tools need the same back ends and engines, so they are d4rd's file under other names.
foreach(name d4r-profile d4r-replay)
  add_custom_command(TARGET d4rd POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E create_symlink d4rd "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}"
    BYPRODUCTS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}" VERBATIM)
endforeach()
