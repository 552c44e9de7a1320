# Reads configs/DIRECTION/SET/TYPE.conf, or the folder D4R_INSTANCE_CONFIGS. Sets D4R_INSTANCE_KERNELS, for
# each NAME in it D4R_INSTANCE_DEFINES_<NAME>, D4R_HOPPER_ONLY_KERNELS, D4R_TESTS_SET_KERNELS and
# D4R_INSTANCE_TABLE, the lines of C++. `cmake -P` runs it alone, to check configs.
#
#   DIRECTION  forward, backward_data, backward_weight or gemm
#   SET        tests: in every build, whatever the filter. profiler: added by D4R_INSTANCES=profiler
#   TYPE       f16, bf16 or f32; for forward and gemm also fp8
#
# A line is Conv<ROWS, COLUMNS, GROUPS, STAGES, FORM> or Gemm<...>, and "#" starts a comment.
# D4R_INSTANCE_FILTER is a regular expression, tried on DIRECTION/TYPE/LINE without spaces.
#
#   ROWS, COLUMNS  a block's tile: 64 or 128 rows for each group; 32, 64, 128, 192 or 256 columns
#   GROUPS         groups of four waves in a block: 1, 2 or 4
#   STAGES         steps of the sum in shared memory, where copies are asynchronous: 2 or more
#   FORM           the problems that it takes: Default or Filter1x1Stride1Pad0; MK_KN, MK_NK, KM_KN or KM_NK;
#                  or Scalar, which takes any, slowly. The others need addresses, channel counts and strides
#                  that are multiples of 16 bytes
#
# A line that needs more registers than RDNA has is built for sm_90a alone: over 64 sums a thread, over 128
# rows plus columns a group, 4 groups, or over 32 sums in a backward Default.
cmake_policy(VERSION 3.25)
set(D4R_INSTANCES tests CACHE STRING "tests: the instances that engines and tests need. profiler: all")
set(D4R_INSTANCE_FILTER "" CACHE STRING "Of the profiler set, only those whose DIRECTION/TYPE/LINE matches this")
set(D4R_INSTANCE_CONFIGS "${CMAKE_CURRENT_LIST_DIR}/configs" CACHE PATH "The folder of instance configs")

# How a line's last parameter reads the left and the right side, by direction.
set(d4r_reading_forward_Default g p)
set(d4r_reading_forward_Filter1x1Stride1Pad0 p p)
set(d4r_reading_backward_data_Default g gt)
set(d4r_reading_backward_data_Filter1x1Stride1Pad0 p pt)
set(d4r_reading_backward_weight_Default pt gt)
set(d4r_reading_backward_weight_Filter1x1Stride1Pad0 pt pt)
set(d4r_reading_gemm_MK_KN p pt)
set(d4r_reading_gemm_MK_NK p p)
set(d4r_reading_gemm_KM_KN pt pt)
set(d4r_reading_gemm_KM_NK pt p)

set(d4r_keys p g pt gt s f32 f16 bf16 fp8 forward backward_data backward_weight gemm)
set(d4r_names kPlain kGathered kPlainTransposed kGatheredTransposed kScalar kF32 kF16 kBf16 kFp8 kForward
    kBackwardData kBackwardWeight kGemm)
foreach(key name IN ZIP_LISTS d4r_keys d4r_names)
  set(d4r_enum_${key} ${name})
endforeach()

# Sets `fault`, or else rows, columns, groups, stages, left, right and hopper_only.
macro(d4r_parse_instance)
  set(fault "")
  set(kind Conv)
  set(forms "Default, Filter1x1Stride1Pad0 or Scalar")
  if(direction STREQUAL gemm)
    set(kind Gemm)
    set(forms "MK_KN, MK_NK, KM_KN, KM_NK or Scalar")
  endif()
  set(number "([1-9][0-9]?[0-9]?[0-9]?)")
  if(NOT line MATCHES "^${kind}<${number},${number},${number},${number},([A-Za-z0-9_]+)>$")
    set(fault "a line is ${kind}<ROWS, COLUMNS, GROUPS, STAGES, FORM>, with numbers from 1")
  else()
    set(rows ${CMAKE_MATCH_1})
    set(columns ${CMAKE_MATCH_2})
    set(groups ${CMAKE_MATCH_3})
    set(stages ${CMAKE_MATCH_4})
    set(form ${CMAKE_MATCH_5})
    set(d4r_reading_${direction}_Scalar s s)
    set(readings ${d4r_reading_${direction}_${form}})
    list(POP_FRONT readings left right)
    math(EXPR once "64 * ${groups}")
    math(EXPR twice "128 * ${groups}")
    math(EXPR sums "${rows} * ${columns} / (128 * ${groups})")
    math(EXPR kilobytes "(${rows} + ${columns}) * ${stages} / 8")
    math(EXPR sides "${rows} + ${columns}")
    if(NOT left)
      set(fault "FORM is ${forms}, not ${form}")
    elseif(NOT groups MATCHES "^[124]$")
      set(fault "GROUPS is 1, 2 or 4")
    elseif(NOT rows EQUAL once AND NOT rows EQUAL twice)
      set(fault "with ${groups} as GROUPS, ROWS is ${once} or ${twice}")
    elseif(NOT columns MATCHES "^(32|64|128|192|256)$")
      set(fault "COLUMNS is 32, 64, 128, 192 or 256")
    elseif(columns EQUAL 32 AND (right MATCHES t OR groups EQUAL 4))
      set(fault "32 COLUMNS need 1 or 2 GROUPS, and a right side that is not transposed")
    elseif(sums GREATER 128 OR (groups EQUAL 4 AND sums GREATER 64))
      set(fault "${sums} sums for each thread do not fit its registers")
    elseif(stages LESS 2)
      set(fault "STAGES is at least 2")
    elseif(kilobytes GREATER 227)
      set(fault "its stages take ${kilobytes} KB of shared memory, and a block has 227")
    elseif(type STREQUAL fp8 AND direction MATCHES backward)
      set(fault "fp8 is only for forward and gemm")
    elseif((left STREQUAL s OR (type MATCHES "f32|fp8" AND "${left}${right}" MATCHES t) OR type STREQUAL f32)
           AND (sums GREATER 32 OR sides GREATER 192))
      set(fault "Scalar, f32 and transposed fp8 take at most 32 sums for each thread, and 192 rows plus columns")
    endif()
    # Elsewhere a step passes through registers, and gathering takes more of them.
    math(EXPR share "${sides} / ${groups}")
    set(hopper_only false)
    if(sums GREATER 64 OR share GREATER 128 OR groups EQUAL 4 OR (right STREQUAL gt AND sums GREATER 32))
      set(hopper_only true)
    endif()
  endif()
endmacro()

function(d4r_read_instances)
  if(NOT D4R_INSTANCES MATCHES "^(tests|profiler)$")
    message(FATAL_ERROR "D4R_INSTANCES is tests or profiler, not '${D4R_INSTANCES}'")
  endif()
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    set(watch CONFIGURE_DEPENDS)
  endif()
  # Every line is checked, whichever set is built. The tests set comes first, so its ids are the same in both.
  file(GLOB_RECURSE first ${watch} RELATIVE "${D4R_INSTANCE_CONFIGS}" "${D4R_INSTANCE_CONFIGS}/*.conf")
  set(second ${first})
  list(FILTER first INCLUDE REGEX /tests/)
  list(FILTER second EXCLUDE REGEX /tests/)
  foreach(config IN LISTS first second)
    set(path "${D4R_INSTANCE_CONFIGS}/${config}")
    if(NOT config MATCHES "^(forward|backward_data|backward_weight|gemm)/(tests|profiler)/(f32|f16|bf16|fp8)\\.conf$")
      message(FATAL_ERROR "${path}: a config is DIRECTION/SET/TYPE.conf, as in forward/profiler/f16.conf")
    endif()
    set(direction ${CMAKE_MATCH_1})
    set(type ${CMAKE_MATCH_3})
    set(in_tests_set false)
    if(CMAKE_MATCH_2 STREQUAL tests)
      set(in_tests_set true)
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    file(READ "${path}" text)
    string(ASCII 239 187 191 byte_order_mark)
    string(REGEX REPLACE "^${byte_order_mark}|#[^\n]*|[ \t\r]" "" text "${text}")
    string(REGEX REPLACE "[][;\\\\]" "?" text "${text}")  # they would upset CMake's lists
    string(REPLACE "\n" ";" lines "${text}")
    set(line_number 0)
    foreach(line IN LISTS lines)
      math(EXPR line_number "${line_number} + 1")
      if(line STREQUAL "")
        continue()
      endif()
      d4r_parse_instance()
      set(key "${direction}/${type}/${line}")
      if(key IN_LIST seen)
        set(fault "it is already listed")
      endif()
      if(fault)
        message(SEND_ERROR " ${path}:${line_number}: ${line}: ${fault}")
        continue()
      endif()
      list(APPEND seen "${key}")
      if(NOT in_tests_set AND NOT (D4R_INSTANCES STREQUAL profiler AND key MATCHES "(${D4R_INSTANCE_FILTER}).*"))
        continue()
      endif()

      set(name product_${type}_${left}_${right}_${rows}x${columns}_g${groups}_s${stages})
      list(APPEND kernels ${name})
      if(hopper_only)
        list(APPEND hopper_kernels ${name})
      endif()
      if(in_tests_set)
        list(APPEND tests_kernels ${name})
      endif()
      set(D4R_INSTANCE_DEFINES_${name} D4R_ELEMENT=${d4r_enum_${type}} D4R_ROWS=${rows} D4R_COLUMNS=${columns}
          D4R_GROUPS=${groups} D4R_STAGES=${stages} D4R_LEFT=${d4r_enum_${left}} D4R_RIGHT=${d4r_enum_${right}}
          PARENT_SCOPE)
      string(REPLACE "," ", " line "${line}")
      string(APPEND table "{Direction::${d4r_enum_${direction}}, Element::${d4r_enum_${type}}, {${rows}, ${columns}, "
             "${groups}, ${stages}, Reading::${d4r_enum_${left}}, Reading::${d4r_enum_${right}}}, \"${line}\", "
             "${hopper_only}, ${in_tests_set}},\n")
    endforeach()
  endforeach()
  if(NOT kernels)
    message(FATAL_ERROR "${D4R_INSTANCE_CONFIGS} has no instance")
  endif()
  list(REMOVE_DUPLICATES kernels)
  set(D4R_INSTANCE_KERNELS ${kernels} PARENT_SCOPE)
  set(D4R_HOPPER_ONLY_KERNELS ${hopper_kernels} PARENT_SCOPE)
  set(D4R_TESTS_SET_KERNELS ${tests_kernels} PARENT_SCOPE)
  set(D4R_INSTANCE_TABLE "${table}" PARENT_SCOPE)
endfunction()

d4r_read_instances()
if(CMAKE_SCRIPT_MODE_FILE)
  list(JOIN D4R_INSTANCE_KERNELS "\n" d4r_listing)
  message("${d4r_listing}")
endif()
