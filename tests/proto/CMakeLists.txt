d4r_add_test(proto_test SOURCES clip/clip_test.cc clip/exr_test.cc clip/frame_reader_test.cc files/files_test.cc
             text_test.cc
             LIBRARIES d4r_clip_fixtures)
target_compile_options(proto_test PRIVATE -O0)

d4r_add_test(command_line_test SOURCES command_line/command_line_test.cc LIBRARIES d4r_command_line)
target_compile_options(command_line_test PRIVATE -O0)
