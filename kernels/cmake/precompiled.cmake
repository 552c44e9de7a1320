# Precompiled headers, which hold only other projects' headers. A compiler accepts one only under the options that
# it was made with, and those differ from source to source, so target_precompile_headers does not serve.
option(D4R_PRECOMPILE "Precompile the headers that most C++ sources include" ON)

# d4r_precompile(NAME HEADER [OPTION...]): for sources that add these options to the project's.
function(d4r_precompile name header)
  set(copy "${CMAKE_BINARY_DIR}/precompiled/${name}.h")
  configure_file("${header}" "${copy}" COPYONLY)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}")
  get_directory_property(options COMPILE_OPTIONS)
  set(compile "${CMAKE_CXX_COMPILER}" ${flags} ${options} ${ARGN} -std=c++${CMAKE_CXX_STANDARD} "-I${D4R_ROOT}"
      -x c++-header "${copy}")
  set(binary "${copy}.gch")
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(binary "${copy}.pch")
    set(instantiate -fpch-instantiate-templates)
  endif()
  # The binary differs each time that it is made, so ccache is given the text in its place.
  add_custom_command(OUTPUT "${binary}"
    COMMAND ${compile} -E -P -dD -o "${binary}.sum"
    COMMAND ${compile} ${instantiate} -MD -MF "${binary}.d" -o "${binary}"
    DEPENDS "${copy}"
    DEPFILE "${binary}.d"
    COMMENT "Precompiling ${name}.h"
    COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(d4r_precompiled_${name} DEPENDS "${binary}")
  # A source that has gained an option is slower, and says so.
  set_target_properties(d4r_precompiled_${name} PROPERTIES
    BINARY "${binary}" USAGE "-include;${copy};-Winvalid-pch;-Wno-error=invalid-pch")
endfunction()

# d4r_use_precompiled(NAME TARGET [SOURCE]): for one source of the target, or for all.
function(d4r_use_precompiled name target)
  if(NOT D4R_PRECOMPILE)
    return()
  endif()
  get_target_property(binary d4r_precompiled_${name} BINARY)
  get_target_property(usage d4r_precompiled_${name} USAGE)
  set(sources ${ARGN})
  if(ARGN)
    set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS ${usage})
  else()
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    target_compile_options(${target} PRIVATE ${usage})
  endif()
  set_property(SOURCE ${sources} TARGET_DIRECTORY ${target} APPEND PROPERTY OBJECT_DEPENDS "${binary}")
  add_dependencies(${target} d4r_precompiled_${name})
endfunction()

# Sets `variant` from the options that a source adds to the project's, and that a precompiled header must share.
function(d4r_precompiled_variant target source)
  get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
  foreach(library ${libraries})
    if(TARGET ${library})
      get_property(inherited TARGET ${library} PROPERTY INTERFACE_COMPILE_OPTIONS)
      list(APPEND options ${inherited})
    endif()
  endforeach()
  get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
  list(APPEND options ${own})
  set(fuzzed "")
  if(-fsanitize=fuzzer-no-link IN_LIST options)
    set(fuzzed -fuzzed)
  endif()
  list(FILTER options INCLUDE REGEX "^-O")
  list(POP_BACK options level)
  set(variant "${level}${fuzzed}" PARENT_SCOPE)
endfunction()

function(d4r_use_precompiled_under name top)
  d4r_targets_under(targets "${top}")
  foreach(target ${targets})
    get_target_property(folder ${target} SOURCE_DIR)
    get_target_property(type ${target} TYPE)
    get_target_property(position_independent ${target} POSITION_INDEPENDENT_CODE)
    if(position_independent OR NOT type MATCHES "EXECUTABLE|STATIC_LIBRARY")
      continue()
    endif()
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cc$")
    foreach(source ${sources})
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE)
      d4r_precompiled_variant(${target} "${source}")
      if(TARGET d4r_precompiled_${name}${variant})
        d4r_use_precompiled(${name}${variant} ${target} "${source}")
      endif()
    endforeach()
  endforeach()
endfunction()

# d4r_precompile_for(NAME HEADER FOLDER...): for the C++ programs and static libraries under these folders, at the
# project's level of optimisation, at -O0 and -Os, and for the fuzzers. Other kinds are too few to repay a header.
function(d4r_precompile_for name header)
  d4r_precompile(${name} "${header}")
  d4r_precompile(${name}-O0 "${header}" -O0)
  d4r_precompile(${name}-Os "${header}" -Os)
  d4r_precompile(${name}-fuzzed "${header}" -fsanitize=fuzzer-no-link)
  foreach(folder ${ARGN})
    d4r_use_precompiled_under(${name} "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  endforeach()
endfunction()
