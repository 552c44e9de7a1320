find_package(nlohmann_json REQUIRED)

add_library(d4r_gate STATIC
  gate_captures.cc judge_launch.cc module_folder.cc module_gate.cc module_report.cc module_trial.cc packing_probe.cc
  paired_timing.cc weights_copy.cc weights_gate.cc)
# It is on no hot path.
target_compile_options(d4r_gate PRIVATE -Os)
target_link_libraries(d4r_gate PUBLIC d4r_engine_check d4r_module_stack
                      PRIVATE d4r_capture d4r_module d4r_reference d4r_text absl::str_format nlohmann_json::nlohmann_json)
