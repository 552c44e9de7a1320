// The parts of probe.c.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>

static inline void* probe_load(const char* name) { return LoadLibraryA(name); }
static inline void* probe_find(void* library, const char* name) { return GetProcAddress(library, name); }
#else
#include <dlfcn.h>

static inline void* probe_load(const char* name) { return dlopen(name, RTLD_NOW); }
static inline void* probe_find(void* library, const char* name) { return dlsym(library, name); }
#endif

static inline void probe_require(bool condition, const char* what) {
  if (condition) return;
  printf("failed: %s\n", what);
  exit(1);
}

// "device", "find" for vkGetDeviceProcAddr, or "commands" for a command buffer that has been begun.
uint64_t probe_vulkan(const char* what);

// After its numbers: "device"; "list" of a type; "texture" of a width, height, format, flags, state, mips
// and layers; "run" for a list; "drop" for an object; "references" for how many the device has.
uint64_t probe_d3d12(const char* what, const uint64_t* numbers);
