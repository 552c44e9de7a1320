add_library(d4r_server STATIC
  catalog.cc control_port.cc control_server.cc daemon.cc describe.cc engine_switch.cc gpu_policy.cc listener.cc
  module_service.cc restart.cc service.cc session.cc session_table.cc socket_dir.cc tool_service.cc versions.cc)
target_link_libraries(d4r_server PUBLIC d4r_capturer d4r_plans d4r_scheduler PRIVATE d4r_grpc)

target_sources(d4r_server PRIVATE native_kernels.cc)
target_link_libraries(d4r_server PRIVATE d4r_store)

target_sources(d4r_server PRIVATE idle_watch.cc service_manager.cc)

target_sources(d4r_server PRIVATE metrics_port.cc models.cc)
target_link_libraries(d4r_server PUBLIC d4r_live_settings)

target_sources(d4r_server PRIVATE lifeline.cc)
