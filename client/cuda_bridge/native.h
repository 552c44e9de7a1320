// A native kernel that runs in place of a program's own, with its prep and post kernels (docs/modules.md).
#pragma once

#include "client/cuda_bridge/launch.h"

#define D4R_MAX_PTX_HASHES 64

typedef struct d4r_ptx_hashes {
  uint32_t count;
  uint64_t values[D4R_MAX_PTX_HASHES];
} d4r_ptx_hashes;

typedef struct d4r_native d4r_native;

// Asks the daemon, and loads its answer into the calling thread's `context`. Null if there is none. For one
// thread at a time.
d4r_native* d4r_native_load(const char* name, const d4r_ptx_hashes* hashes, d4r_cu_handle context);
// Null is allowed.
void d4r_native_free(d4r_native* native, bool unload);

// Says that a context has ended. A kernel that was loaded there runs no more.
void d4r_native_orphan(d4r_native* native, d4r_cu_handle context);
// Whether it was loaded into the calling thread's context.
bool d4r_native_is_current(const d4r_native* native);

d4r_cu_result d4r_native_launch(d4r_native* native, const d4r_launch* launch);
