find_package(GTest REQUIRED)
include(GoogleTest)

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
  add_subdirectory(daemon)
  add_subdirectory(client)
  add_subdirectory(bench)
  add_subdirectory(e2e)
  add_subdirectory(fuzz)
  add_subdirectory(sanitizers)
endif()
