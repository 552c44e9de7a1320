# The GPU kernels. Sets D4R_KERNELS, and for each NAME in it D4R_SOURCE_<NAME> and D4R_DEFINES_<NAME>.
set(D4R_KERNELS exposure ingest alpha front back)
foreach(name ${D4R_KERNELS})
  set(D4R_SOURCE_${name} "${CMAKE_CURRENT_LIST_DIR}/${name}.hip")
endforeach()

# channels, heads, attention, merge_from, expand_to: as KernelName spells a SwinShape.
foreach(name
    swin_c32_h2_pos_m0_e0
    swin_c64_h2_pos_m32_e0
    swin_c64_h2_qk_m64_e0
    swin_c96_h4_qk_m64_e0
    swin_c128_h4_qk_m96_e0
    swin_c160_h8_qk_m128_e128
    swin_c128_h4_qk_m0_e96
    swin_c96_h4_qk_m0_e64
    swin_c64_h2_qk_m0_e64
    swin_c64_h2_qk_m0_e32)
  string(REGEX MATCH "c([0-9]+)_h([0-9]+)_(pos|qk)_m([0-9]+)_e([0-9]+)" ignored ${name})
  set(attention kQueryKey)
  if(CMAKE_MATCH_3 STREQUAL pos)
    set(attention kPosition)
  endif()
  list(APPEND D4R_KERNELS ${name})
  set(D4R_SOURCE_${name} "${CMAKE_CURRENT_LIST_DIR}/swin.hip")
  set(D4R_DEFINES_${name}
      -DD4R_SWIN_NAME=${name} -DD4R_SWIN_LAUNCH=${name}_launch -DD4R_SWIN_CHANNELS=${CMAKE_MATCH_1}
      -DD4R_SWIN_HEADS=${CMAKE_MATCH_2} -DD4R_SWIN_ATTENTION=${attention}
      -DD4R_SWIN_MERGE_FROM=${CMAKE_MATCH_4} -DD4R_SWIN_EXPAND_TO=${CMAKE_MATCH_5})
endforeach()
