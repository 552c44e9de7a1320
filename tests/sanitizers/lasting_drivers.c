// Mesa's Vulkan drivers and the validation layer keep memory in globals, which becomes a leak when the loader
// unloads them. A suppression could not tell that from a leak in an unloaded library of ours, so they stay
// loaded.
#include <dlfcn.h>
#include <link.h>
#include <string.h>

int dlclose(void* handle) {
  const struct link_map* library = NULL;
  const char* name = dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0 ? library->l_name : "";
  if (strstr(name, "/libvulkan_") != NULL || strstr(name, "/libVkLayer_khronos") != NULL) return 0;
  return ((__typeof__(dlclose)*)dlsym(RTLD_NEXT, "dlclose"))(handle);
}
