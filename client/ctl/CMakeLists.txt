find_package(nlohmann_json REQUIRED)

add_executable(d4rctl
  bench.cc
  bench_scene.cc
  command_line.cc
  console.cc
  control.cc
  cuda_gpu.cc
  daemon.cc
  game.cc
  interrupt.cc
  json_output.cc
  judge.cc
  main.cc
  metric_samples.cc
  private_daemon.cc
  queries.cc
  reports.cc
  upscale.cc)
target_link_libraries(d4rctl PRIVATE
  d4r d4r_clip d4r_grpc nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# These only call and print, and compile in half the time without optimisation.
set_source_files_properties(control.cc json_output.cc queries.cc reports.cc PROPERTIES COMPILE_OPTIONS -O0)
