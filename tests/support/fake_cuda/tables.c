// The stand-ins' private tables: the runtime's, the tools' hooks and a context's storage.
#include <string.h>

#include "tests/support/fake_cuda/driver.h"

#define INVALID_HANDLE 400

d4r_cu_result cuModuleLoadData(void* module, const char* image);

static d4r_cu_result get_primary_context(d4r_cu_handle* context) {
  *context = (d4r_cu_handle)1;
  return 0;
}

static d4r_cu_result load_with_options(void* module, const char* image, void* options, void* values,
                                       unsigned count) {
  return options || values || count != 0 ? D4R_CU_NOT_SUPPORTED : cuModuleLoadData(module, image);
}

static void get_tool_flags(const void** flags, size_t* count) {
  static const uint32_t none[1024];
  *flags = none;
  *count = sizeof none / sizeof *none;
}

// One value for the whole process.
static struct {
  void* key;
  void* value;
  void (*destroy)(d4r_cu_handle, void*, void*);
} stored;

static d4r_cu_result put_value(d4r_cu_handle context, void* key, void* value, void* destroy) {
  (void)context;
  stored = (__typeof__(stored)){key, value, destroy};
  return 0;
}

static d4r_cu_result erase_value(void) {
  stored = (__typeof__(stored)){0};
  return 0;
}

static d4r_cu_result get_value(void** value, d4r_cu_handle context, const void* key) {
  (void)context;
  if (key != stored.key) return INVALID_HANDLE;
  *value = stored.value;
  return 0;
}

void d4r_destroy_stored_value(d4r_cu_handle context) {
  if (stored.destroy) stored.destroy(context, stored.key, stored.value);
  erase_value();
}

d4r_cu_result cuGetExportTable(const void** table, const char* id) {
  static void* const runtime[10] = {(void*)sizeof runtime, [2] = get_primary_context,
                                    [6] = load_with_options};
  static void* const hooks[7] = {(void*)sizeof hooks, [2] = get_tool_flags, [6] = get_tool_flags};
  static void* const storage[] = {put_value, erase_value, get_value};
  *table = memcmp(id, "\x6b\xd5\xfb\x6c", 4) == 0   ? runtime
           : memcmp(id, "\xa0\x94\x79\x8c", 4) == 0 ? hooks
           : memcmp(id, "\xc6\x93\x33\x6e", 4) == 0 ? storage
                                                    : NULL;
  return *table ? 0 : D4R_CU_INVALID_VALUE;
}
