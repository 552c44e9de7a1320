add_library(d4r_view STATIC
  client_buffer.cc delivery.cc frame_job.cc shared_device.cc shared_mapping.cc view.cc view_engine.cc warm_views.cc)
target_link_libraries(d4r_view PUBLIC d4r_module_stack PRIVATE d4r_files)
