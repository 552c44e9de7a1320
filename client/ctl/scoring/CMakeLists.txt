find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_path(D4R_STB_INCLUDE_DIR stb/stb_easy_font.h REQUIRED)

add_library(d4r_scoring STATIC
  alignment.cc bilinear.cc canvas.cc comparison.cc frame_folder.cc png.cc scores.cc taau.cc tone.cc)
target_include_directories(d4r_scoring SYSTEM PRIVATE "${D4R_STB_INCLUDE_DIR}")
target_link_libraries(d4r_scoring PUBLIC d4r_clip PRIVATE PNG::PNG ZLIB::ZLIB)
