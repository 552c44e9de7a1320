// Stands in for a game's own XeSS. It says what it is asked.
#include <stdint.h>
#include <stdio.h>

#define EXPORT __declspec(dllexport) int32_t

static int context;

static int32_t say(const char* function, const void* handle, int32_t result) {
  printf("own: %s%s\n", function, handle == &context ? "" : " with a foreign context");
  (void)fflush(stdout);
  return result;
}

EXPORT xessD3D12CreateContext(void* device, void** handle) {
  *handle = &context;
  return say(__func__, *handle, device ? 0 : -4);
}

// Like Intel's on another vendor's GPU.
EXPORT xessVKCreateContext(void) { return say(__func__, &context, -1); }

EXPORT xessD3D12Execute(void* handle, intptr_t list, intptr_t execute) {
  return say(__func__, handle, (int32_t)(list + execute));
}

EXPORT xessDestroyContext(void* handle) { return say(__func__, handle, 0); }

EXPORT xessVKGetRequiredDeviceExtensions(void* instance, void* physical, uint32_t* count) {
  *count = 7;
  return say(__func__, &context, instance == physical ? 0 : -4);
}
