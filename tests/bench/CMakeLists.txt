# Beside d4rd, which it starts.
add_executable(d4r-switch-bench switching/main.cc switching/quality.cc switching/timing.cc)
target_link_libraries(d4r-switch-bench PRIVATE d4r_game d4r_moving_scene)
add_dependencies(d4r-switch-bench d4rd)

add_executable(d4r-connect-bench connect.cc)
target_link_libraries(d4r-connect-bench PRIVATE d4r_game)
target_compile_options(d4r-connect-bench PRIVATE -O0)
add_dependencies(d4r-connect-bench d4rd)

add_executable(d4r-stream-gaps stream_gaps.cc)
target_link_libraries(d4r-stream-gaps PRIVATE d4r d4r_command_line)

if(TARGET d4r_cuda_bridge)
  add_executable(d4r-cuda-bench cuda_bridge.c)
  target_link_libraries(d4r-cuda-bench PRIVATE d4r_cuda_bridge)
  # Unlike a RUNPATH, this wins over an LD_LIBRARY_PATH that names the driver's folder.
  target_link_options(d4r-cuda-bench PRIVATE -Wl,--disable-new-dtags)
endif()

add_executable(d4r-service-bench
  service/calls.cc service/conductor.cc service/footage.cc service/kill.cc service/main.cc service/neighbours.cc
  service/player.cc service/scrape.cc service/soak.cc service/soak_client.cc service/stage.cc service/views.cc)
target_link_libraries(d4r-service-bench PRIVATE d4r_game d4r_client_parts)
target_compile_options(d4r-service-bench PRIVATE -O0)
set_source_files_properties(service/footage.cc PROPERTIES COMPILE_OPTIONS -O2)
add_dependencies(d4r-service-bench d4rd d4rctl)

add_subdirectory(layer)
