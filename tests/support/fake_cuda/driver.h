// Two stand-in CUDA drivers on the stand-in HIP runtime. $D4R_CUDA_DRIVER makes the bridge load one.
//
//   fake_zluda.so    as stock ZLUDA: it links to HIP, its handles are HIP's, it loads only PTX, and it has no
//                    shareable memory, stream waits, surfaces or descriptors
//   fake_nvidia.so   has those, loads cubins and libraries, and shows no HIP
//
// Both run the shim's kernels, compiled for the host. Any other kernel takes three arguments of 8 bytes, and
// only appends a line to the file that $D4R_FAKE_CUDA_LOG names:
//
//   ptx|elf NAME GRID_X,Y,Z BLOCK_X,Y,Z SHARED_BYTES ARGUMENT,ARGUMENT,ARGUMENT
#pragma once

#include "client/cuda_bridge/api.h"

// Takes any integers and pointers.
typedef d4r_cu_result any_call();

any_call* d4r_hip_function(const char* name);
#define HIP(name) d4r_hip_function("hip" #name)

// As the end of a context does.
void d4r_unload_all_modules(void);
void d4r_destroy_stored_value(d4r_cu_handle context);
