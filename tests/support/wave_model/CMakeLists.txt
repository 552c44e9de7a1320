add_library(d4r_wave_block SHARED block.cc fault.cc fiber.cc)

add_library(d4r_wave_library STATIC library.cc)
target_link_libraries(d4r_wave_library PUBLIC d4r_device PRIVATE d4r_wave_block ${CMAKE_DL_LIBS})
set_target_properties(d4r_wave_library PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(d4r_wave_model STATIC model_device.cc)
target_link_libraries(d4r_wave_model PUBLIC d4r_device PRIVATE d4r_wave_library d4r_gpu_launch d4r_host_device)

# The models switch stacks behind a sanitizer's back. tests/kernels/lanes checks them in the plain build.
if(D4R_SANITIZE)
  return()
endif()

include(${D4R_ROOT}/kernels/gpu/kernel_list.cmake)
list(REMOVE_ITEM D4R_KERNELS ${D4R_INSTANCE_KERNELS})
list(APPEND D4R_KERNELS ${D4R_TESTS_SET_KERNELS})
list(REMOVE_DUPLICATES D4R_KERNELS)
foreach(name ${D4R_KERNELS})
  set(source "${D4R_SOURCE_${name}}")
  configure_file(entry.cc.in ${name}.cc @ONLY)
endforeach()

# <build>/lib/model_<target>.so: every GPU kernel, compiled for the host. Each source is linted once for each
# family, in its first shape.
foreach(target rdna3 rdna4 mma_sync wgmma rdna3_asan rdna4_asan)
  string(REPLACE _asan "" family ${target})
  string(TOUPPER ${family} macro)
  add_library(model_${target} MODULE)
  set_target_properties(model_${target} PROPERTIES PREFIX "" LINKER_LANGUAGE CXX)
  target_link_libraries(model_${target} PRIVATE d4r_wave_block)
  foreach(name ${D4R_KERNELS})
    if(name IN_LIST D4R_HOPPER_ONLY_KERNELS AND NOT family STREQUAL wgmma)
      continue()
    endif()
    set(object model_${target}_${name})
    add_library(${object} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
    target_compile_options(${object} PRIVATE -O1 -fPIC -fvisibility-inlines-hidden -fno-strict-aliasing
                                             -Wno-maybe-uninitialized -Wno-subobject-linkage
                                             -Wno-unknown-warning-option ${D4R_DEFINES_${name}})
    target_compile_definitions(${object} PRIVATE D4R_TILE_${macro}
                                                 D4R_TILE_ISA_HEADER="tests/support/wave_model/isa.h")
    if(name IN_LIST D4R_INSTANCE_KERNELS)
      target_compile_definitions(${object} PRIVATE D4R_TILE_PANEL_ISA_HEADER="tests/support/wave_model/panel_isa.h")
    endif()
    if(NOT target STREQUAL family)
      target_compile_options(${object} PRIVATE -fsanitize=address)
    endif()
    if(NOT target STREQUAL family OR D4R_SOURCE_${name} IN_LIST linted_${family})
      set_target_properties(${object} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    list(APPEND linted_${family} ${D4R_SOURCE_${name}})
    target_link_libraries(model_${target} PRIVATE ${object})
  endforeach()
endforeach()
