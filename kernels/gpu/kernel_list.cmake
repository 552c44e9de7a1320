# The GPU kernels. Sets D4R_KERNELS, and for each NAME in it D4R_SOURCE_<NAME> and D4R_DEFINES_<NAME>.
set(D4R_KERNELS "")

# d4r_kernel(NAME SOURCE [MACRO=VALUE...])
macro(d4r_kernel name source)
  list(APPEND D4R_KERNELS ${name})
  set(D4R_SOURCE_${name} "${CMAKE_CURRENT_LIST_DIR}/${source}.hip")
  set(D4R_DEFINES_${name} D4R_NAME=${name} D4R_LAUNCH=${name}_launch ${ARGN})
  list(TRANSFORM D4R_DEFINES_${name} PREPEND -D)
endmacro()

foreach(name exposure ingest alpha guides warp embed fp8_probe scan sum transpose)
  d4r_kernel(${name} ${name})
endforeach()
d4r_kernel(front front D4R_TOKEN_KIND=kHalves)
d4r_kernel(front_bytes front D4R_TOKEN_KIND=kBytes)
d4r_kernel(front_narrow front D4R_TOKEN_KIND=kNarrow)
d4r_kernel(back back D4R_TOKEN_KIND=kHalves)
d4r_kernel(back_bytes back D4R_TOKEN_KIND=kBytes)
d4r_kernel(back_samples back D4R_TOKEN_KIND=kSamples)
d4r_kernel(one_pass one_pass D4R_GENERAL=false)
d4r_kernel(one_pass_general one_pass D4R_GENERAL=true)
d4r_kernel(accumulate pyramid D4R_PYRAMID_OP=AccumulateOp)
d4r_kernel(pool pyramid D4R_PYRAMID_OP=PoolOp)
d4r_kernel(filter pyramid D4R_PYRAMID_OP=FilterOp)
d4r_kernel(stem stem)
d4r_kernel(max_pool max_pool)
foreach(op Decode Resample Reactive Forget Repeat Hold Present Scale Label)
  string(TOLOWER ${op} name)
  d4r_kernel(${name} optional D4R_OPTIONAL_OP=${op}Op)
endforeach()

# channels, layers, outputs: as KernelName spells an UpShape.
foreach(name up_c64_l2_o32 up_c32_l1_o32 up_c128_l2_o64 up_c128_l2_o128 up_c256_l2_o128)
  string(REGEX MATCH "c([0-9]+)_l([12])_o([0-9]+)" ignored ${name})
  d4r_kernel(${name} up D4R_UP_CHANNELS=${CMAKE_MATCH_1} D4R_UP_LAYERS=${CMAKE_MATCH_2}
             D4R_UP_OUTPUTS=${CMAKE_MATCH_3})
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
  d4r_kernel(${name} swin D4R_SWIN_CHANNELS=${CMAKE_MATCH_1} D4R_SWIN_HEADS=${CMAKE_MATCH_2}
             D4R_SWIN_ATTENTION=${attention} D4R_SWIN_MERGE_FROM=${CMAKE_MATCH_4} D4R_SWIN_EXPAND_TO=${CMAKE_MATCH_5})
endforeach()

# channels, heads, keys, merge_from, expand_to, predicts: as KernelName spells an Fp8Shape.
foreach(name
    fp8_c64_h2_k16_m0_e0_p0
    fp8_c96_h4_k16_m64_e0_p0
    fp8_c128_h4_k16_m96_e0_p0
    fp8_c128_h4_k16_m0_e0_p0
    fp8_c128_h4_k16_m0_e96_p0
    fp8_c96_h4_k16_m0_e64_p0
    fp8_c32_h2_k96_m0_e0_p0
    fp8_c64_h2_k96_m32_e0_p0
    fp8_c96_h4_k96_m64_e0_p0
    fp8_c128_h4_k96_m96_e0_p0
    fp8_c160_h8_k96_m128_e0_p0
    fp8_c160_h8_k96_m160_e160_p1
    fp8_c160_h8_k96_m0_e128_p1
    fp8_c128_h4_k96_m0_e96_p1
    fp8_c96_h4_k96_m0_e64_p1
    fp8_c64_h2_k96_m0_e32_p1
    fp8_c32_h2_k96_m0_e0_p1)
  string(REGEX MATCH "c([0-9]+)_h([0-9]+)_k(16|96)_m([0-9]+)_e([0-9]+)_p([01])" ignored ${name})
  set(windows kBordered)
  if(CMAKE_MATCH_3 EQUAL 16)
    set(windows kSmall)
  endif()
  d4r_kernel(${name} fp8_block D4R_BLOCK_CHANNELS=${CMAKE_MATCH_1} D4R_BLOCK_HEADS=${CMAKE_MATCH_2}
             D4R_BLOCK_WINDOWS=${windows} D4R_BLOCK_MERGE_FROM=${CMAKE_MATCH_4}
             D4R_BLOCK_EXPAND_TO=${CMAKE_MATCH_5} D4R_BLOCK_PREDICTS=${CMAKE_MATCH_6})
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/../instances/instances.cmake")
foreach(name ${D4R_INSTANCE_KERNELS})
  d4r_kernel(${name} product ${D4R_INSTANCE_DEFINES_${name}})
endforeach()
