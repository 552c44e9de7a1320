// nvcuda.dll for Wine: hands each call of a Windows program to the bridge, libcuda.so.1, in Linux's
// convention.
//
// Stream callbacks and host functions, up to 256 different ones, run in turn on one thread of the DLL, since
// Wine does not know the driver's. cuGetExportTable gives the private tables of tables.c, and refuses and
// logs any other. cuDeviceGetLuid gives zero, which matches no adapter, unless the driver has one. The group
// `linux:` of entry_points.txt, such as graphs' host nodes and IPC handles, is not exported.
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cuda_bridge/wine/dll.h"
#include "cuda_entry_points.h"

// For the functions that cuGetProcAddress and cuGetExportTable give out.
#define SPARE_THUNKS 2048
#define SLOTS (D4R_WINE_ENTRY_POINT_COUNT + SPARE_THUNKS)

// kernel32's.
WINDOWS int MultiByteToWideChar(unsigned page, unsigned flags, const char* from, int bytes, uint16_t* to,
                                int capacity);
WINDOWS char* wine_get_unix_file_name(const uint16_t* path);
WINDOWS void* GetProcessHeap(void);
WINDOWS int HeapFree(void* heap, unsigned flags, void* memory);

#define NAME(index, name) #name,
static const char* const names[] = {D4R_WINE_ENTRY_POINTS(NAME)};

static void* bridge;
static void* slots[SLOTS];
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;

// The bridge lies in the folder above this file's, unless this is a copy; it is then on the search path.
static void open_bridge(void) {
  Dl_info self;
  char* file = dladdr((void*)open_bridge, &self) ? realpath(self.dli_fname, NULL) : NULL;
  char path[PATH_MAX + 32];
  if (file) {
    (void)snprintf(path, sizeof path, "%.*s/../libcuda.so.1", (int)(strrchr(file, '/') - file), file);
    bridge = dlopen(path, RTLD_NOW);
  }
  free(file);
  if (!bridge) bridge = dlopen("libcuda.so.1", RTLD_NOW);
  if (!bridge) (void)fprintf(stderr, "d4r: nvcuda.dll cannot load the bridge: %s\n", dlerror());
}

static d4r_cu_result lacking(void) { return bridge ? D4R_CU_NOT_SUPPORTED : D4R_CU_NO_DEVICE; }

void* d4r_find_in_bridge(const char* name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_bridge);
  void* function = bridge ? dlsym(bridge, name) : NULL;
  return function ? function : (void*)lacking;
}

#define FOUR_WORDS uint64_t, uint64_t, uint64_t, uint64_t

// No function has more than 16 arguments. What is read beyond its own is the caller's stack, and is ignored.
__attribute__((used, visibility("hidden"))) WINDOWS uint64_t d4r_dispatch(unsigned slot, const uint64_t* a) {
  void* function = __atomic_load_n(&slots[slot], __ATOMIC_ACQUIRE);
  if (!function) {
    function = d4r_find_in_bridge(names[slot]);
    __atomic_store_n(&slots[slot], function, __ATOMIC_RELEASE);
  }
  return ((uint64_t (*)(FOUR_WORDS, FOUR_WORDS, FOUR_WORDS, FOUR_WORDS))function)(
      a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14], a[15]);
}

#define EXPORT(index, name) \
  ".globl " #name "\n.hidden " #name "\n" #name " = d4r_thunks + " TEXT_OF(THUNK_BYTES) " * " #index "\n"

// A Windows caller leaves room for the four arguments in registers just before the others, so they become one
// array.
__asm__(".pushsection .text\n"
        "d4r_gather:\n"
        "  mov %rcx, 8(%rsp); mov %rdx, 16(%rsp); mov %r8, 24(%rsp); mov %r9, 32(%rsp)\n"
        "  mov %eax, %ecx\n"
        "  lea 8(%rsp), %rdx\n"
        "  sub $40, %rsp\n"
        "  call d4r_dispatch\n"
        "  add $40, %rsp\n"
        "  ret\n"
        ".balign " TEXT_OF(THUNK_BYTES) "\n"
        "d4r_thunks:\n"
        ".set slot, 0\n"
        ".rept " TEXT_OF(SLOTS) "\n"
        "  mov $slot, %eax\n"
        "  jmp d4r_gather\n"
        "  .balign " TEXT_OF(THUNK_BYTES) "\n"
        "  .set slot, slot + 1\n"
        ".endr\n" D4R_WINE_ENTRY_POINTS(EXPORT) ".popsection\n");

extern __attribute__((visibility("hidden"))) char d4r_thunks[];

void* d4r_thunk_for(void* function) {
  pthread_mutex_lock(&spare_lock);
  size_t slot = D4R_WINE_ENTRY_POINT_COUNT;
  while (slot < SLOTS && slots[slot] && slots[slot] != function) ++slot;
  if (slot < SLOTS) __atomic_store_n(&slots[slot], function, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&spare_lock);
  return slot < SLOTS ? d4r_thunks + THUNK_BYTES * slot : NULL;
}

// ---- The adapted entry points ----

// Calls a function of the bridge whose second argument is a path.
static d4r_cu_result call_with_path(const char* name, void* handle, const char* path,
                                    const uint64_t rest[6]) {
  uint16_t wide[PATH_MAX];
  if (!path) return D4R_CU_INVALID_VALUE;
  char* unix_path =
      MultiByteToWideChar(0, 0, path, -1, wide, PATH_MAX) ? wine_get_unix_file_name(wide) : NULL;
  if (!unix_path) return D4R_CU_FILE_NOT_FOUND;
  const d4r_cu_result result =
      ((d4r_cu_result (*)(void*, const char*, FOUR_WORDS, uint64_t, uint64_t))d4r_find_in_bridge(name))(
          handle, unix_path, rest[0], rest[1], rest[2], rest[3], rest[4], rest[5]);
  HeapFree(GetProcessHeap(), 0, unix_path);
  return result;
}

WINDOWS d4r_cu_result cuModuleLoad(void* module, const char* path) {
  return call_with_path("cuModuleLoad", module, path, (uint64_t[6]){0});
}

WINDOWS d4r_cu_result cuLibraryLoadFromFile(void* library, const char* path, uint64_t jit_options,
                                            uint64_t jit_values, unsigned jit_count, uint64_t options,
                                            uint64_t values, unsigned count) {
  return call_with_path("cuLibraryLoadFromFile", library, path,
                        (uint64_t[6]){jit_options, jit_values, jit_count, options, values, count});
}

// Linux's drivers have none, and without one the CUDA runtime does not start. Zero matches no adapter.
WINDOWS d4r_cu_result cuDeviceGetLuid(char luid[8], unsigned* node_mask, int device) {
  if (!luid || !node_mask) return D4R_CU_INVALID_VALUE;
  memset(luid, 0, 8);
  *node_mask = 0;
  const d4r_cu_result result =
      ((d4r_cu_result (*)(char*, unsigned*, int))d4r_find_in_bridge(__func__))(luid, node_mask, device);
  return result == D4R_CU_NOT_SUPPORTED ? 0 : result;
}

// The driver calls it on the caller's thread, before it returns.
typedef WINDOWS size_t shared_bytes_call(int block_size);
static __thread shared_bytes_call* shared_bytes_of;
static size_t ask_shared_bytes(int block_size) { return shared_bytes_of(block_size); }

// Not inlined: in a function of Windows's convention, GCC 12 forgets which registers a thread-local access
// uses.
__attribute__((noinline)) static d4r_cu_result suggest(const char* name, int* blocks, int* block_size,
                                                       void* function, shared_bytes_call* ask,
                                                       size_t shared_bytes, int limit, unsigned flags) {
  shared_bytes_of = ask;
  return ((d4r_cu_result (*)(int*, int*, void*, size_t (*)(int), size_t, int, unsigned))d4r_find_in_bridge(
      name))(blocks, block_size, function, ask ? ask_shared_bytes : NULL, shared_bytes, limit, flags);
}

WINDOWS d4r_cu_result cuOccupancyMaxPotentialBlockSize(int* blocks, int* block_size, void* function,
                                                       shared_bytes_call* ask, size_t shared_bytes,
                                                       int limit) {
  return suggest("cuOccupancyMaxPotentialBlockSize", blocks, block_size, function, ask, shared_bytes, limit,
                 0);
}

WINDOWS d4r_cu_result cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* block_size, void* function,
                                                                shared_bytes_call* ask, size_t shared_bytes,
                                                                int limit, unsigned flags) {
  return suggest("cuOccupancyMaxPotentialBlockSizeWithFlags", blocks, block_size, function, ask, shared_bytes,
                 limit, flags);
}

WINDOWS d4r_cu_result cuGetProcAddress(const char* name, void** function, int version, uint64_t flags);

WINDOWS d4r_cu_result cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags,
                                          int* status) {
#define ADAPTED(name) {#name, (void*)(name)},
  static const struct {
    const char* name;
    void* function;
  } adapted[] = {D4R_ADAPTED_ENTRY_POINTS(ADAPTED)};
  if (!name || !function) return D4R_CU_INVALID_VALUE;
  void* found = NULL;
  const d4r_cu_result result =
      ((d4r_cu_result (*)(const char*, void**, int, uint64_t, int*))d4r_find_in_bridge(
          "cuGetProcAddress_v2"))(name, &found, version, flags, status);
  *function = NULL;
  if (result != 0 || !found) return result;
  if (strcmp(name, "cuGetProcAddress") == 0 && version >= 12000) name = "cuGetProcAddress_v2";
  const size_t length = strlen(name);
  for (size_t i = 0; i < sizeof adapted / sizeof *adapted; ++i) {
    if (strncmp(name, adapted[i].name, length) != 0) continue;
    const char* suffix = adapted[i].name + length;
    const bool is_per_thread = flags == D4R_CU_PER_THREAD_STREAM && strcmp(suffix, "_ptsz") == 0;
    if (is_per_thread || (!*suffix && !*function)) *function = adapted[i].function;
  }
  for (size_t i = 0; i < sizeof names / sizeof *names && !*function; ++i) {
    if (strcmp(name, names[i]) == 0) *function = d4r_thunk_for(found);
  }
  if (*function) return 0;
  if (status) *status = 1;  // no such symbol
  return D4R_CU_NOT_FOUND;
}

WINDOWS d4r_cu_result cuGetProcAddress(const char* name, void** function, int version, uint64_t flags) {
  return cuGetProcAddress_v2(name, function, version, flags, NULL);
}

// `exiting` is null when the DLL is only unloaded.
WINDOWS int DllMain(void* module, uint32_t reason, void* exiting) {
  enum { kProcessDetach = 0, kThreadDetach = 3 };
  (void)module;
  if (reason == kThreadDetach) d4r_announce_thread_end();
  if (reason == kProcessDetach && exiting) d4r_end_callbacks();
  return 1;
}
