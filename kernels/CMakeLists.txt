cmake_minimum_required(VERSION 3.25)
project(d4r_kernels LANGUAGES C CXX)
include(cmake/settings.cmake)

add_subdirectory(ops)
add_subdirectory(device)
add_subdirectory(reference)
add_subdirectory(backends)
