// Reads the PTX in fatbins, for the bridge and for `d4rctl manifest`. Nothing in one is trusted.
//
// They may be plain, or packed with LZ4 or zstd. One PTX module may have 256 MiB unpacked, and all of a
// fatbin or a DLL 2 GiB. `d4rctl manifest` takes a DLL of up to 2 GiB and 250,000 kernels.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "client/lib/error.h"

#ifdef __cplusplus
extern "C" {
#endif

// Gets the text of one PTX module, without its final zeros.
typedef void d4r_ptx_visitor(const char* text, size_t bytes, void* context);

bool d4r_is_fatbin(const void* data, size_t available);

// The offset of the first fatbin at or after `from`; `bytes` if there is none.
size_t d4r_find_fatbin(const void* data, size_t bytes, size_t from);

// Returns the length of the fatbin at `data`, and adds its PTX's to `ptx_bytes`, without unpacking any.
// Returns 0, with the cause in `error`, if its headers are damaged or that sum passes the limit of 2 GiB.
size_t d4r_measure_fatbin(const void* data, size_t available, uint64_t* ptx_bytes, d4r_error* error);

// Visits the PTX modules of the fatbin at `data`, and returns its length; or 0, with the cause in `error`.
size_t d4r_read_fatbin(const void* data, size_t available, d4r_ptx_visitor* visit, void* context,
                       d4r_error* error);

// FNV-1a 64, as in d4r-kernels.txt.
uint64_t d4r_ptx_hash(const char* text, size_t bytes);

#ifdef __cplusplus
}
#endif
