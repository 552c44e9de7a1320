find_package(hwy REQUIRED)

add_library(d4r_cpu STATIC cpu_device.cc kernel_set.cc library_kernel.cc matrix_tasks.cc
            packed_weights.cc thread_pool.cc)
target_link_libraries(d4r_cpu PUBLIC d4r_device PRIVATE d4r_host_device absl::strings hwy::hwy Threads::Threads
                      ${CMAKE_DL_LIBS})
# Tests make a module of its kernels.
set_target_properties(d4r_cpu PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# Leaves AVX-512, AVX2 and the compiler's baseline. The kernels need the vector length at compile time.
set(left_out "HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV")
if(D4R_SANITIZE)  # each target takes half a minute to compile
  string(APPEND left_out "|HWY_AVX3")
endif()
# The baseline is SCALAR with every compiler. Newer ones would take EMU128, whose loops over lanes take minutes to
# compile under the sanitizers.
target_compile_definitions(d4r_cpu PRIVATE "HWY_DISABLED_TARGETS=(${left_out})" HWY_BROKEN_EMU128=1)
