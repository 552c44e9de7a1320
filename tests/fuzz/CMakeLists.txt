# Only the build with D4R_SANITIZE=address compiles the fuzzers. The others list them for clang-tidy.
find_package(PkgConfig REQUIRED)
pkg_check_modules(FUZZ_CODECS REQUIRED IMPORTED_TARGET liblz4 libmd libzstd minizip)

set(borrowed ../support/fake_engine.cc ../../client/ctl/verbs/dll.cc)
add_executable(d4r-fuzz EXCLUDE_FROM_ALL code.cc main.cc tensors.cc texts.cc wire.cc)
target_link_libraries(d4r-fuzz PRIVATE d4r_scoring d4r_fatbin d4r_process d4r_inspect d4r_module d4r_settings d4r_store
                                       PkgConfig::FUZZ_CODECS)
if(NOT D4R_SANITIZE STREQUAL address)
  return()
endif()

execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
target_sources(d4r-fuzz PRIVATE ${borrowed})
target_link_libraries(d4r-fuzz PRIVATE "${libfuzzer}")
target_compile_options(d4r-fuzz PRIVATE -O0)
set_target_properties(d4r-fuzz PROPERTIES EXCLUDE_FROM_ALL OFF ENABLE_EXPORTS ON
                                          RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/test-bin")

# Only the parsers report their coverage, which would slow the kernels.
foreach(parser d4r_capture d4r_client_parts d4r_clip d4r_scoring d4r_fatbin d4r_inspect d4r_model d4r_module d4r_settings d4r_store
               d4r_temporal d4r_text d4r_wire)
  target_compile_options(${parser} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()
foreach(source view/frame_job.cc modules/gate/module_folder.cc modules/gate/module_report.cc selftest/verdict.cc
               server/session.cc scheduler/scheduler.cc)
  get_filename_component(folder "${D4R_ROOT}/daemon/${source}" DIRECTORY)
  set_property(SOURCE "${D4R_ROOT}/daemon/${source}" DIRECTORY "${folder}" APPEND
               PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endforeach()
set_source_files_properties(${borrowed} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)

foreach(name build_info clip code_object dll dump fatbin frame launch manifest npz packets reply reports ring
             settings weights)
  add_test(NAME Fuzz.${name} COMMAND d4r-fuzz ${name} -seed=1 -max_total_time=2 -verbosity=0 -print_final_stats=1)
  set_tests_properties(Fuzz.${name} PROPERTIES TIMEOUT 300 LABELS d4r-fuzz)
endforeach()
