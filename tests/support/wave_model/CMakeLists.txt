add_library(d4r_wave_block SHARED block.cc)

add_library(d4r_wave_model STATIC model_device.cc)
target_link_libraries(d4r_wave_model PUBLIC d4r_device PRIVATE d4r_wave_block d4r_gpu_launch d4r_host_device
                                                               ${CMAKE_DL_LIBS})

# <build>/lib/model_<target>.so: every GPU kernel, compiled for the host.
include(${D4R_ROOT}/kernels/gpu/kernel_list.cmake)
foreach(target rdna3 rdna4 mma_sync wgmma)
  string(TOUPPER ${target} macro)
  add_library(model_${target} MODULE)
  set_target_properties(model_${target} PROPERTIES PREFIX "" LINKER_LANGUAGE CXX)
  target_link_libraries(model_${target} PRIVATE d4r_wave_block)
  foreach(name ${D4R_KERNELS})
    set(object model_${target}_${name})
    set_source_files_properties(${D4R_SOURCE_${name}} PROPERTIES LANGUAGE CXX)
    add_library(${object} OBJECT ${D4R_SOURCE_${name}})
    target_compile_options(${object} PRIVATE -O1 -fPIC -fno-strict-aliasing -Wno-maybe-uninitialized
                                             -Wno-unknown-warning-option ${D4R_DEFINES_${name}})
    target_compile_definitions(${object} PRIVATE D4R_TILE_${macro}
                                                 D4R_TILE_ISA_HEADER="tests/support/wave_model/isa.h")
    target_link_libraries(model_${target} PRIVATE ${object})
  endforeach()
endforeach()
