add_library(d4r_module_stack STATIC module.cc module_record.cc module_stack.cc weights.cc)
target_link_libraries(d4r_module_stack PUBLIC d4r_engines d4r_loop d4r_metrics d4r_model d4r_wire
                                       PRIVATE d4r_cache d4r_capture d4r_gpu_launch)
