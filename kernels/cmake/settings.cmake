# Compiler settings for the whole project. They live here so that kernels/ also configures alone.
include_guard(GLOBAL)

get_filename_component(D4R_ROOT "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# A warning that only another compiler gives must not stop a user's build.
string(REGEX MATCH "^[0-9]+" compiler_release "${CMAKE_CXX_COMPILER_VERSION}")
string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID} ${compiler_release}" "GNU 12" is_tested_compiler)
option(D4R_WERROR "Treat compiler warnings as errors" ${is_tested_compiler})
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${D4R_WERROR}>:-Werror>)
# Some libraries ask for it, and a precompiled header must have it or not as its users do.
add_compile_options(-pthread)
add_link_options(-Wl,--as-needed)
include_directories("${D4R_ROOT}")

# Sets RESULT to the targets of the folder and of those that it has added.
function(d4r_targets_under result folder)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(inner ${folders})
    d4r_targets_under(more "${inner}")
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/sanitizers.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ccache.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/precompiled.cmake")

find_package(Threads REQUIRED)
find_package(absl REQUIRED)
