cmake_minimum_required(VERSION 3.25)
project(d4r VERSION 0.2.0 LANGUAGES C CXX)

option(D4R_KERNELS_ONLY "Build kernels/ and engines/ alone, without gRPC, the daemon or the client" OFF)
option(D4R_TESTS "Build the tests and benchmarks" ON)

include(kernels/cmake/settings.cmake)

set(product_folders proto/command_line proto/files proto/gpu kernels engines)
if(NOT D4R_KERNELS_ONLY)
  list(APPEND product_folders proto daemon client deploy)
endif()
foreach(folder ${product_folders})
  add_subdirectory(${folder})
endforeach()
if(D4R_TESTS)
  enable_testing()
  add_subdirectory(tests)
  d4r_precompile_for(tests tests/support/precompiled.h tests)
endif()
# Last, since the fuzzers change how some of the product's libraries are compiled.
d4r_precompile_for(product kernels/cmake/precompiled.h ${product_folders})
