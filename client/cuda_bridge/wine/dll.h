// What the parts of nvcuda.dll share. Windows's headers are left out, since they give `long` and `wchar_t`
// other meanings.
#pragma once

#include "client/cuda_bridge/api.h"

#define WINDOWS __attribute__((ms_abi))
#define TEXT(value) #value
#define TEXT_OF(macro) TEXT(macro)
#define THUNK_BYTES 16

// A function of the bridge, or else one that fails.
void* d4r_find_in_bridge(const char* name);

// A function in Windows's convention that calls one in Linux's. Null if none is left.
void* d4r_thunk_for(void* function);

typedef enum d4r_caller {
  D4R_DRIVERS_THREAD,   // which Wine does not know, so Windows code cannot run on it
  D4R_PROGRAMS_THREAD,  // inside one of the program's calls
} d4r_caller;

// A function in Linux's convention that calls the program's, with up to four integers or pointers, and
// returns nothing. Null stays null.
d4r_cu_result d4r_callback_for(void* function, d4r_caller caller, void** callback);
// From now on callbacks return at once.
void d4r_end_callbacks(void);

// Tells those who have asked that the calling thread ends.
void d4r_announce_thread_end(void);

// ---- The adapted entry points that other files define ----

WINDOWS d4r_cu_result cuGetExportTable(const void** table, const uint8_t id[16]);
WINDOWS d4r_cu_result cuLaunchHostFunc(void* stream, void* function, void* data);
WINDOWS d4r_cu_result cuLaunchHostFunc_ptsz(void* stream, void* function, void* data);
WINDOWS d4r_cu_result cuStreamAddCallback(void* stream, void* function, void* data, unsigned flags);
WINDOWS d4r_cu_result cuStreamAddCallback_ptsz(void* stream, void* function, void* data, unsigned flags);
