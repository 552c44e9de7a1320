find_package(PkgConfig REQUIRED)
# The sockets are local, and gRPC without TLS is 9 MB smaller. With Abseil's many parts an answer of pkg-config takes
# seconds, and pkg_check_modules would ask for over a dozen.
foreach(kind cflags libs)
  if(NOT DEFINED D4R_GRPC_${kind})
    execute_process(COMMAND ${PKG_CONFIG_EXECUTABLE} --${kind} grpc++_unsecure protobuf OUTPUT_VARIABLE words
                    COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(words UNIX_COMMAND "${words}")
    set(D4R_GRPC_${kind} "${words}" CACHE INTERNAL "")
  endif()
endforeach()
add_library(d4r::grpc INTERFACE IMPORTED)
target_compile_options(d4r::grpc INTERFACE ${D4R_GRPC_cflags})
target_link_libraries(d4r::grpc INTERFACE ${D4R_GRPC_libs})
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
find_program(NANOPB_PLUGIN protoc-gen-nanopb REQUIRED)
find_library(NANOPB_LIBRARY libprotobuf-nanopb.a REQUIRED)
find_path(NANOPB_INCLUDE_DIR pb.h PATH_SUFFIXES nanopb REQUIRED)

# Generated headers are included as "proto/d4r.grpc.pb.h" and "proto/d4r.nanopb.h".
set(generated "${CMAKE_BINARY_DIR}/generated")
set(stem "${generated}/proto/d4r")
file(MAKE_DIRECTORY "${generated}/proto")
add_custom_command(
  OUTPUT "${stem}.pb.cc" "${stem}.pb.h" "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h" "${stem}.nanopb.c" "${stem}.nanopb.h"
  COMMAND "${PROTOC}" -I. proto/d4r.proto "--cpp_out=${generated}"
          "--plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}" "--grpc_out=${generated}"
          "--plugin=protoc-gen-nanopb=${NANOPB_PLUGIN}" "--nanopb_out=${generated}"
          --nanopb_opt=-e.nanopb --nanopb_opt=-fproto/d4r.options
  WORKING_DIRECTORY "${D4R_ROOT}"
  DEPENDS d4r.proto d4r.options
  COMMENT "Generating code from d4r.proto"
  VERBATIM)
add_custom_target(d4r_generated DEPENDS "${stem}.pb.h")

# What both ends share besides the calls: sockets, packets and the ring. Plain C.
add_library(d4r_wire STATIC bounds.c packet.c sockets.c)
target_compile_definitions(d4r_wire PUBLIC _GNU_SOURCE D4R_RELEASE="${PROJECT_VERSION}")

# The calls for libd4r.
add_library(d4r_nanopb STATIC "${stem}.nanopb.c")
target_link_libraries(d4r_nanopb PUBLIC "${NANOPB_LIBRARY}")
target_include_directories(d4r_nanopb SYSTEM PUBLIC "${NANOPB_INCLUDE_DIR}")
set_target_properties(d4r_wire d4r_nanopb PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# The calls for d4rd and d4rctl. They are on no hot path, and each program drops the other side's.
add_library(d4r_grpc STATIC "${stem}.pb.cc" "${stem}.grpc.pb.cc")
target_compile_options(d4r_grpc PRIVATE -Os -ffunction-sections -fdata-sections)
target_link_libraries(d4r_grpc PUBLIC d4r_wire d4r::grpc)

foreach(target d4r_nanopb d4r_grpc)
  target_include_directories(${target} SYSTEM PUBLIC "${generated}")
  add_dependencies(${target} d4r_generated)
endforeach()

add_library(d4r_text STATIC text.cc)
target_link_libraries(d4r_text PUBLIC absl::statusor absl::strings)

add_subdirectory(settings)
add_subdirectory(clip)
