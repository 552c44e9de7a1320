if(D4R_SANITIZE STREQUAL address)
  foreach(parser d4r_capture d4r_client_parts d4r_clip d4r_fatbin d4r_inspect d4r_model d4r_module d4r_settings d4r_store
                 d4r_temporal d4r_text d4r_wire)
    target_compile_options(${parser} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  foreach(source view/frame_job.cc gate/module_folder.cc gate/module_report.cc gate/verdict.cc)
    get_filename_component(folder "${D4R_ROOT}/daemon/${source}" DIRECTORY)
    set_property(SOURCE "${D4R_ROOT}/daemon/${source}" DIRECTORY "${folder}" APPEND
                 PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  endforeach()
endif()
