// Stands in for a game's own FidelityFX library, and prints each call. As AMD's does, it refuses versions
// that it does not know, and starts a context with a pointer that a loader calls through.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/adapters/ffx/abi.h"
#include "client/adapters/platform.h"

#define OWN_VERSION 77
#define REFUSED_FLAG 0x80000000u

// Tests write a name over it in their copy of the file.
static const volatile char tag[] = "own-tag-goes-here";

int own_dependency(void);

static void print(const char* function, const ffx_header* desc) {
  printf("%s %s", (const char*)tag, function);
  for (; desc; desc = desc->next) printf(" %" PRIx64, desc->type);
  printf("\n");
  (void)fflush(stdout);
}

static bool knows_version(const ffx_header* desc) {
  while (desc && desc->type != FFX_CHOOSE_VERSION) desc = desc->next;
  return !desc || ((const ffx_version_choice*)desc)->id == OWN_VERSION;
}

D4R_EXPORT ffx_result ffxConfigure(void** context, const ffx_header* desc) {
  print(context ? "configure" : "configure-all", desc);
  return own_dependency();
}

D4R_EXPORT ffx_result ffxDispatch(void** context, const ffx_header* desc) {
  print("dispatch", desc);
  return context ? FFX_OK : FFX_BAD_PARAMETER;
}

D4R_EXPORT ffx_result ffxQuery(void** context, ffx_header* desc) {
  print(context ? "query" : "query-all", desc);
  return knows_version(desc) ? FFX_OK : FFX_NO_PROVIDER;
}

D4R_EXPORT ffx_result ffxDestroyContext(void** context, const ffx_allocator* allocator) {
  print(allocator ? "destroy-with-allocator" : "destroy", NULL);
  free(*context);
  return FFX_OK;
}

D4R_EXPORT ffx_result ffxCreateContext(void** context, ffx_header* desc, const ffx_allocator* allocator) {
  static const ffx_functions methods = {ffxConfigure, ffxCreateContext, ffxDestroyContext, ffxDispatch,
                                        ffxQuery};
  print(allocator ? "create-with-allocator" : "create", desc);
  if (!knows_version(desc)) return FFX_NO_PROVIDER;
  if (desc->type == FFX_CREATE_UPSCALER && (((ffx_create_desc*)desc)->flags & REFUSED_FLAG)) return FFX_ERROR;
  const ffx_functions** made = (const ffx_functions**)malloc(sizeof *made);
  *made = &methods;
  *context = (void*)made;
  return FFX_OK;
}
