// The stand-ins' modules and launches. Their handles are used again as soon as they are free.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/fake_cuda/shim_kernels.h"

#define MAX_MODULES 64
#define MAX_FUNCTIONS 16
#define ARGUMENTS 3
#define NO_BINARY_FOR_GPU 209
#define INVALID_HANDLE 400

typedef struct {
  const char* kind;  // null while it is free
  char name[64];
} fake_function;

typedef struct {
  const char* kind;
  fake_function functions[MAX_FUNCTIONS];
} fake_module;

static fake_module modules[MAX_MODULES];

void d4r_unload_all_modules(void) { memset(modules, 0, sizeof modules); }

static d4r_cu_result load(fake_module** module, const char* kind) {
  *module = modules;
  while ((*module)->kind) {
    if (++*module == modules + MAX_MODULES) return D4R_CU_OUT_OF_MEMORY;
  }
  (*module)->kind = kind;
  return 0;
}

static bool is_elf(const char* image) { return strncmp(image, "\177ELF", 4) == 0; }

d4r_cu_result cuModuleLoadData(fake_module** module, const char* image) {
#ifdef ZLUDA
  if (is_elf(image)) return NO_BINARY_FOR_GPU;
#endif
  return load(module, is_elf(image) ? "elf" : "ptx");
}

d4r_cu_result cuModuleLoad(fake_module** module, const char* path) {
  FILE* file = fopen(path, "r");
  return file && fclose(file) == 0 ? load(module, "ptx") : D4R_CU_FILE_NOT_FOUND;
}

d4r_cu_result cuModuleUnload(fake_module* module) {
  if (!module->kind) abort();
  *module = (fake_module){0};
  return 0;
}

d4r_cu_result cuModuleGetFunction(fake_function** function, fake_module* module, const char* name) {
  *function = module->functions;
  while ((*function)->kind && strcmp((*function)->name, name) != 0) ++*function;
  (*function)->kind = module->kind;
  (void)snprintf((*function)->name, sizeof(*function)->name, "%s", name);
  return 0;
}

// ---- Launches ----

typedef struct {
  fake_function function;
  uint32_t blocks;
  union {
    d4r_word_job word;
    d4r_scale_job scale;
    d4r_array_job array;
    d4r_depth_job depth;
  };
} shim_launch;

static bool is(const fake_function* function, const char* name) { return strcmp(function->name, name) == 0; }

static void run_shim_kernel(shim_launch* launch) {
  const fake_function* function = &launch->function;
  block_count = launch->blocks;
  for (block_index = 0; block_index < block_count; ++block_index) {
    for (thread_index = 0; thread_index < D4R_SHIM_THREADS; ++thread_index) {
      if (is(function, "d4r_copy_word")) d4r_copy_word(launch->word);
      if (is(function, "d4r_scale_unless_written")) d4r_scale_unless_written(launch->scale);
      if (is(function, "d4r_invert_depth")) d4r_invert_depth(launch->depth);
      if (is(function, "d4r_read_texture")) d4r_read_texture(launch->array);
      if (is(function, "d4r_write_surface")) d4r_write_surface(launch->array);
    }
  }
  free(launch);
}

static d4r_cu_result launch_shim_kernel(const fake_function* function, const d4r_cu_launch_config* config,
                                        const void* job) {
  if (config->block[0] != D4R_SHIM_THREADS) return D4R_CU_INVALID_VALUE;
  shim_launch* launch = malloc(sizeof *launch);
  *launch = (shim_launch){*function, config->grid[0]};
  memcpy(&launch->scale, job,
         is(function, "d4r_copy_word")              ? sizeof launch->word
         : is(function, "d4r_scale_unless_written") ? sizeof launch->scale
         : is(function, "d4r_invert_depth")         ? sizeof launch->depth
                                                    : sizeof launch->array);
  return HIP(LaunchHostFunc)(config->stream, run_shim_kernel, launch);
}

static d4r_cu_result launch(const d4r_cu_launch_config* config, const fake_function* function,
                            void** parameters, void** extra, uintptr_t extra_end) {
  if (!function->kind) return INVALID_HANDLE;
  if (strncmp(function->name, "d4r_", 4) == 0) return launch_shim_kernel(function, config, parameters[0]);
  if (extra && (uintptr_t)extra[4] != extra_end) return D4R_CU_INVALID_VALUE;
  uint64_t words[ARGUMENTS];
  for (int i = 0; i < ARGUMENTS; ++i) words[i] = extra ? ((uint64_t*)extra[1])[i] : *(uint64_t*)parameters[i];
  const char* path = getenv("D4R_FAKE_CUDA_LOG");
  FILE* log = path ? fopen(path, "a") : NULL;
  if (!log) return 0;
  const unsigned* grid = config->grid;
  const unsigned* block = config->block;
  (void)fprintf(log, "%s %s %u,%u,%u %u,%u,%u %u %" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", function->kind,
                function->name, grid[0], grid[1], grid[2], block[0], block[1], block[2], config->shared_bytes,
                words[0], words[1], words[2]);
  return fclose(log);
}

#define DEFINE_LAUNCH(prefix, name, wanted_kind, extra_end)                                                  \
  d4r_cu_result prefix##name(const fake_function* function, unsigned grid_x, unsigned grid_y,                \
                             unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,          \
                             unsigned shared_bytes, d4r_cu_handle stream, void** parameters, void** extra) { \
    if (function->kind && !strstr(wanted_kind, function->kind)) return INVALID_HANDLE;                       \
    const d4r_cu_launch_config config = {                                                                    \
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream};                        \
    return launch(&config, function, parameters, extra, extra_end);                                          \
  }

#ifdef ZLUDA
DEFINE_LAUNCH(cu, LaunchKernel, "ptx", D4R_CU_EXTRA_END)

// These hide the stand-in HIP runtime's, which run only the engines' kernels.
DEFINE_LAUNCH(hip, ModuleLaunchKernel, "elf", D4R_HIP_EXTRA_END)

d4r_cu_result hipModuleLoadData(fake_module** module, const char* image) {
  return is_elf(image) ? load(module, "elf") : NO_BINARY_FOR_GPU;
}

d4r_cu_result hipModuleUnload(fake_module* module) { return cuModuleUnload(module); }

d4r_cu_result hipModuleGetFunction(fake_function** function, fake_module* module, const char* name) {
  return cuModuleGetFunction(function, module, name);
}
#else
DEFINE_LAUNCH(cu, LaunchKernel, "ptx elf", D4R_CU_EXTRA_END)
DEFINE_LAUNCH(cu, LaunchKernel_ptsz, "ptx elf", D4R_CU_EXTRA_END)

d4r_cu_result cuLaunchKernelEx(const d4r_cu_launch_config* config, const fake_function* function,
                               void** parameters, void** extra) {
  return launch(config, function, parameters, extra, D4R_CU_EXTRA_END);
}

d4r_cu_result cuFuncGetParamInfo(const fake_function* function, size_t index, size_t* offset, size_t* bytes) {
  *bytes = sizeof(uint64_t);
  *offset = index * *bytes;
  return function->kind && index < ARGUMENTS ? 0 : D4R_CU_INVALID_VALUE;
}

d4r_cu_result cuLibraryLoadData(fake_module** library) { return load(library, "ptx"); }
d4r_cu_result cuLibraryGetModule(fake_module** module) { return load(module, "ptx"); }
d4r_cu_result cuLibraryUnload(fake_module* library) { return cuModuleUnload(library); }

d4r_cu_result cuLibraryGetKernel(fake_function** kernel, fake_module* library, const char* name) {
  return cuModuleGetFunction(kernel, library, name);
}
#endif

// Suggests as many threads as the callback wants bytes for 32.
d4r_cu_result cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, void* function,
                                               size_t (*shared_bytes)(int)) {
  *blocks = function != NULL;
  *threads = (int)shared_bytes(32);
  return 0;
}
