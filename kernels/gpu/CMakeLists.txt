add_library(d4r_gpu_launch STATIC launch.cc pack_weights.cc packer.cc plane_bytes.cc)
target_link_libraries(d4r_gpu_launch PUBLIC d4r_device PRIVATE d4r_instances absl::strings)

# Code objects go to <build>/kernels/<target>/<kernel>.cubin, .ptx or .hsaco.
include(kernel_list.cmake)
include(targets.cmake)
add_custom_target(d4r_code_objects)

# The daemon would load the code of a target that is no longer kept up to date.
file(GLOB stale RELATIVE "${CMAKE_BINARY_DIR}/kernels" "${CMAKE_BINARY_DIR}/kernels/gfx*" "${CMAKE_BINARY_DIR}/kernels/sm_*"
     "${CMAKE_BINARY_DIR}/kernels/compute_*")
list(REMOVE_ITEM stale ${D4R_BUILT_GPU_TARGETS})
foreach(target ${stale})
  file(REMOVE_RECURSE "${CMAKE_BINARY_DIR}/kernels/${target}")
endforeach()

foreach(target ${D4R_BUILT_GPU_TARGETS})
  if(target MATCHES "^sm_([0-9]+a?)$" AND D4R_NVCC)
    set(suffix cubin)
    set(compile ${D4R_NVCC} -x cu -c -cubin -gencode=arch=compute_${CMAKE_MATCH_1},code=${target} --use_fast_math
                -Werror=all-warnings)
  elseif(target STREQUAL d4r_ptx_target AND D4R_NVCC)
    set(suffix ptx)
    set(compile ${D4R_NVCC} -x cu -c -ptx -arch=${target} --use_fast_math -Werror=all-warnings)
  elseif(target IN_LIST d4r_radeon_targets AND D4R_AMD_CLANG)
    set(suffix hsaco)
    set(compile ${D4R_AMD_CLANG} -x hip -c -O3 --offload-arch=${target} --offload-device-only --no-gpu-bundle-output
                -nogpulib -nogpuinc -mcode-object-version=5 -fno-hip-fp32-correctly-rounded-divide-sqrt
                -fapprox-func -fuse-cuid=none -Wall -Wextra -Werror -Wno-unused-command-line-argument
                -Wno-missing-field-initializers
                -Xclang -target-feature -Xclang -real-true16)  # see kernels/module/abi.h
  else()
    list(JOIN d4r_radeon_targets " " radeons)
    message(FATAL_ERROR "GPU target ${target}: nvcc builds sm_80 and later, and ${d4r_ptx_target}; clang-22 ${radeons}")
  endif()

  set(folder "${CMAKE_BINARY_DIR}/kernels/${target}")
  file(MAKE_DIRECTORY "${folder}")
  set(objects "")
  foreach(name ${D4R_KERNELS})
    if(name IN_LIST D4R_HOPPER_ONLY_KERNELS AND NOT target STREQUAL sm_90a)
      continue()
    endif()
    set(object "${folder}/${name}.${suffix}")
    set(depfile "${name}.${target}.d")
    set(track -MD -MF "${depfile}")
    if(suffix STREQUAL hsaco)  # the driver drops -MF from a device-only build
      list(APPEND track -Xclang -dependency-file -Xclang "${depfile}")
    endif()
    add_custom_command(
      OUTPUT "${object}"
      COMMAND ${D4R_GPU_COMPILER_LAUNCHER} ${compile} -std=c++20 -I${D4R_ROOT} ${D4R_DEFINES_${name}} ${track}
              -o "${object}" "${D4R_SOURCE_${name}}"
      DEPENDS "${D4R_SOURCE_${name}}"
      DEPFILE "${CMAKE_CURRENT_BINARY_DIR}/${depfile}"
      COMMENT "Compiling ${name} for ${target}"
      VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
  # A back end loads the whole folder, so instances that have left the configs must go.
  file(GLOB stale "${folder}/product_*")
  list(REMOVE_ITEM stale ${objects})
  foreach(object ${stale})
    file(REMOVE "${object}")
  endforeach()
  add_custom_target(d4r_kernels_${target} ALL DEPENDS ${objects})
  add_dependencies(d4r_code_objects d4r_kernels_${target})
endforeach()
