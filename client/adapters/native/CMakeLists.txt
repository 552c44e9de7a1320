add_library(d4r_vulkan SHARED exports.c ../../lib/error.c)
target_include_directories(d4r_vulkan PUBLIC "$<BUILD_INTERFACE:${D4R_ROOT}/client/include>")
target_link_libraries(d4r_vulkan PRIVATE d4r_adapter d4r_wire)
d4r_enters_games(d4r_vulkan)
set_target_properties(d4r_vulkan PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib")
