find_program(D4R_GLSLANG glslangValidator REQUIRED)

# Debian 12's glslang lacks cooperative matrices, so deploy/setup.sh unpacks Debian 13's into the build folder.
function(knows_matrices result glslang)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/probe.comp")
  file(WRITE "${probe}" "#version 460\n#extension GL_KHR_cooperative_matrix : require\nvoid main() {}\n")
  execute_process(COMMAND "${glslang}" --target-env vulkan1.2 -o "${probe}.spv" "${probe}"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(D4R_MATRIX_GLSLANG glslangValidator HINTS "${CMAKE_BINARY_DIR}/glslang" VALIDATOR knows_matrices
             DOC "A glslang that knows GL_KHR_cooperative_matrix")

add_library(d4r_vulkan_shaders STATIC pack_weights.cc shaders.cc)
target_include_directories(d4r_vulkan_shaders PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(d4r_vulkan_shaders PUBLIC absl::statusor PRIVATE d4r_ops)

# Makes NAME.inc, the words of the SPIR-V.
function(embed_shader name glslang source)
  set(words "${CMAKE_CURRENT_BINARY_DIR}/${name}.inc")
  add_custom_command(OUTPUT "${words}"
    COMMAND "${glslang}" --quiet --target-env vulkan1.2 "-I${D4R_ROOT}" ${ARGN} -x -o "${words}"
            --depfile "${words}.d" "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
    DEPENDS ${source}
    DEPFILE "${words}.d"
    COMMENT "Compiling shader ${name}"
    VERBATIM)
  target_sources(d4r_vulkan_shaders PRIVATE "${words}")
endfunction()

foreach(name one_pass exposure present resample repeat scale label scan)
  embed_shader(${name} "${D4R_GLSLANG}" ${name}.comp)
endforeach()
if(D4R_MATRIX_GLSLANG)
  embed_shader(one_pass_matrices "${D4R_MATRIX_GLSLANG}" one_pass.comp -DMATRICES)
  embed_shader(one_pass_fragments "${D4R_MATRIX_GLSLANG}" one_pass.comp -DMATRICES -DFRAGMENTS)
  set_property(SOURCE shaders.cc APPEND PROPERTY COMPILE_DEFINITIONS D4R_MATRIX_SHADERS)
else()
  message(STATUS "glslang is older than 13, so the Vulkan back end will not use cooperative matrices")
endif()
