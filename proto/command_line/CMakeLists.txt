find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json REQUIRED)

# The one option parser. Every installed program holds a copy, so it is built for size.
add_library(d4r_command_line STATIC command_line.cc help.cc parser.cc shared_options.cc)
target_compile_options(d4r_command_line PRIVATE -Os -ffunction-sections -fdata-sections)
target_link_libraries(d4r_command_line PUBLIC absl::statusor absl::strings
                                       PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
