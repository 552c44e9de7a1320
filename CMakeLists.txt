cmake_minimum_required(VERSION 3.25)
project(d4r VERSION 0.1.0 LANGUAGES C CXX)

option(D4R_KERNELS_ONLY "Build kernels/ and engines/ alone, without gRPC, the daemon or the client" OFF)
option(D4R_TESTS "Build the tests and benchmarks" ON)

include(kernels/cmake/settings.cmake)

add_subdirectory(kernels)
add_subdirectory(engines)
if(NOT D4R_KERNELS_ONLY)
  add_subdirectory(proto)
  add_subdirectory(daemon)
  add_subdirectory(client)
endif()
if(D4R_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
