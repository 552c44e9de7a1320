# What it takes to play a game's part. Benchmarks use it too.
add_library(d4r_game STATIC bench_scene.cc cuda_gpu.cc game.cc hip_gpu.cc vulkan_gpu.cc)
target_include_directories(d4r_game SYSTEM PRIVATE "${D4R_VULKAN_INCLUDE_DIR}")
target_link_libraries(d4r_game PUBLIC d4r_control d4r_scoring ${CMAKE_DL_LIBS} PRIVATE d4r_hip_library)
