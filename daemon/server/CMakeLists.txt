add_library(d4r_server STATIC
  catalog.cc control_server.cc describe.cc display.cc engine_switch.cc gpu_policy.cc lifeline.cc models.cc
  module_service.cc native_kernels.cc service.cc session.cc session_table.cc tool_service.cc versions.cc)
target_link_libraries(d4r_server PUBLIC d4r_capturer d4r_scheduler d4r_settings PRIVATE d4r_grpc d4r_store)
