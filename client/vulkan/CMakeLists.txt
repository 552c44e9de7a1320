# For Linux. Each Windows DLL compiles transport.c itself.
add_library(d4r_vulkan_transport STATIC transport.c)
target_include_directories(d4r_vulkan_transport SYSTEM PRIVATE "${D4R_VULKAN_INCLUDE_DIR}")
d4r_enters_games(d4r_vulkan_transport)

add_subdirectory(registry)
add_subdirectory(staging)
add_subdirectory(exchange)
add_subdirectory(layer)
