// Stands in for SDK 2's loader DLL. As that does, it opens the upscaler DLL by name to make a context, and
// then calls through the context's first word.
#include <windows.h>

#include "client/adapters/ffx/abi.h"
#include "client/adapters/platform.h"

static const ffx_functions* methods(void** context) { return *(const ffx_functions**)*context; }

D4R_EXPORT ffx_result ffxCreateContext(void** context, ffx_header* desc, const ffx_allocator* allocator) {
  HMODULE upscaler = LoadLibraryA("amd_fidelityfx_upscaler_dx12.dll");
  const ffx_functions found = {.create = (void*)GetProcAddress(upscaler, "ffxCreateContext")};
  return upscaler ? found.create(context, desc, allocator) : FFX_UNKNOWN_TYPE;
}

D4R_EXPORT ffx_result ffxConfigure(void** context, const ffx_header* desc) {
  return context ? methods(context)->configure(context, desc) : FFX_BAD_PARAMETER;
}

D4R_EXPORT ffx_result ffxDestroyContext(void** context, const ffx_allocator* allocator) {
  return methods(context)->destroy(context, allocator);
}

D4R_EXPORT ffx_result ffxDispatch(void** context, const ffx_header* desc) {
  return methods(context)->dispatch(context, desc);
}

D4R_EXPORT ffx_result ffxQuery(void** context, ffx_header* desc) {
  return context ? methods(context)->query(context, desc) : FFX_NO_PROVIDER;
}
