find_package(GTest REQUIRED)
include(GoogleTest)
# It only states the default for GTEST_HAS_PTHREAD, with which GCC would not use the precompiled header.
set_property(TARGET GTest::gtest PROPERTY INTERFACE_COMPILE_OPTIONS "")

set(D4R_TEST_SECONDS 300)
if(D4R_SANITIZE)
  set(D4R_TEST_SECONDS 3000)  # as support/patience.h
endif()

# d4r_add_test(NAME SOURCES ... LIBRARIES ...): a GoogleTest program, with each case as a CTest test that has
# the label NAME.
function(d4r_add_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/test-bin")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT ${D4R_TEST_SECONDS} LABELS ${name})
endfunction()

add_subdirectory(support)
add_subdirectory(kernels)
add_subdirectory(engines)
if(NOT D4R_SANITIZE)
  add_subdirectory(kernels/lanes)  # after the tests that it links again
endif()
add_subdirectory(kernels/hip)
if(NOT D4R_KERNELS_ONLY)
  add_subdirectory(proto)
  add_subdirectory(daemon)
  add_subdirectory(client)
  add_subdirectory(bench)
  add_subdirectory(e2e)
  add_subdirectory(fuzz)
  add_subdirectory(sanitizers)
endif()

# d4r_add_area(NAME [TARGET...]): what `tests/run NAME` builds. That is all in the folder NAME, and these, which its
# Python tests use, if this build has them.
function(d4r_add_area name)
  add_custom_target(d4r_area_${name})
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${name}/CMakeLists.txt")
    d4r_targets_under(members ${name})
  endif()
  foreach(needed ${members} ${ARGN})
    if(TARGET ${needed})
      add_dependencies(d4r_area_${name} ${needed})
    endif()
  endforeach()
endfunction()

if(NOT D4R_KERNELS_ONLY)
  set(product d4r_installed fake_hip test_module)
  d4r_add_area(kernels d4r-launches)
  d4r_add_area(engines d4r-engine)
  d4r_add_area(proto)
  d4r_add_area(daemon)
  d4r_add_area(client ${product} d4r-cuda-bench fake_vulkan)
  d4r_add_area(e2e ${product} d4r-connect-bench d4r-service-bench fake_vulkan)
  d4r_add_area(deploy ${product})
  d4r_add_area(compatibility ${product})
endif()
