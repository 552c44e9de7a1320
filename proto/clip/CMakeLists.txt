pkg_check_modules(OPENEXR REQUIRED IMPORTED_TARGET GLOBAL OpenEXR)
find_package(nlohmann_json REQUIRED)

add_library(d4r_clip STATIC
  clip.cc exr.cc exr_layers.cc file.cc frame_reader.cc json_fields.cc json_text.cc primaries.cc text.cc)
target_link_libraries(d4r_clip
  PUBLIC d4r_files d4r_text absl::status absl::statusor absl::strings absl::str_format PkgConfig::OPENEXR
  PRIVATE nlohmann_json::nlohmann_json)
