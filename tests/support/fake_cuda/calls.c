// The stand-ins' devices, contexts and memory.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/fake_cuda/driver.h"

#define COPY_BY_ADDRESS 4

any_call* d4r_hip_function(const char* name) {
  any_call* function = (any_call*)dlsym(dlopen(FAKE_HIP_PATH, RTLD_NOW | RTLD_LOCAL), name);
  if (!function) abort();
  return function;
}

#define SAME(cuda_name, hip_name)                                                           \
  d4r_cu_result cu##cuda_name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e) { \
    return HIP(hip_name)(a, b, c, d, e);                                                    \
  }
#define LACKING(cuda_name) \
  d4r_cu_result cu##cuda_name(void) { return D4R_CU_NOT_SUPPORTED; }

SAME(DeviceGetCount, GetDeviceCount)
SAME(CtxSynchronize, DeviceSynchronize)
SAME(MemAlloc_v2, Malloc)
SAME(MemFree_v2, Free)
SAME(MemGetAddressRange_v2, MemGetAddressRange)
SAME(Array3DCreate_v2, Array3DCreate)
SAME(ArrayDestroy, ArrayDestroy)
SAME(TexObjectCreate, TexObjectCreate)
SAME(TexObjectDestroy, DestroyTextureObject)
SAME(StreamCreate, StreamCreateWithFlags)
SAME(StreamDestroy_v2, StreamDestroy)
SAME(StreamQuery, StreamQuery)
SAME(StreamSynchronize, StreamSynchronize)
SAME(LaunchHostFunc, LaunchHostFunc)
SAME(LaunchHostFunc_ptsz, LaunchHostFunc)

#ifdef ZLUDA
#define NVIDIA_ONLY(cuda_name, hip_name) LACKING(cuda_name)
LACKING(Memcpy2DAsync_v2)
LACKING(StreamWaitValue32_v2)
#else
#define NVIDIA_ONLY SAME

d4r_cu_result cuMemcpy2DAsync_v2(const d4r_cu_copy* copy, d4r_cu_handle stream) {
  d4r_cu_copy hips = *copy;
  if (hips.from.memory == D4R_HIP_ARRAY_MEMORY || hips.to.memory == D4R_HIP_ARRAY_MEMORY)
    return D4R_CU_INVALID_VALUE;
  if (hips.from.memory == D4R_CU_ARRAY_MEMORY) hips.from.memory = D4R_HIP_ARRAY_MEMORY;
  if (hips.to.memory == D4R_CU_ARRAY_MEMORY) hips.to.memory = D4R_HIP_ARRAY_MEMORY;
  return HIP(MemcpyParam2DAsync)(&hips, stream);
}

d4r_cu_result cuStreamWaitValue32_v2(d4r_cu_handle stream, d4r_cu_address word, uint32_t value,
                                     unsigned flags) {
  return HIP(StreamWaitValue32)(stream, word, value, flags, UINT32_MAX);
}
#endif

NVIDIA_ONLY(DeviceGetPCIBusId, DeviceGetPCIBusId)
NVIDIA_ONLY(MemGetAllocationGranularity, MemGetAllocationGranularity)
NVIDIA_ONLY(MemCreate, MemCreate)
NVIDIA_ONLY(MemRelease, MemRelease)
NVIDIA_ONLY(MemAddressReserve, MemAddressReserve)
NVIDIA_ONLY(MemAddressFree, MemAddressFree)
NVIDIA_ONLY(MemMap, MemMap)
NVIDIA_ONLY(MemUnmap, MemUnmap)
NVIDIA_ONLY(MemSetAccess, MemSetAccess)
NVIDIA_ONLY(MemExportToShareableHandle, MemExportToShareableHandle)
NVIDIA_ONLY(MemHostRegister_v2, HostRegister)
NVIDIA_ONLY(MemHostUnregister, HostUnregister)
NVIDIA_ONLY(MemHostGetDevicePointer_v2, HostGetDevicePointer)
NVIDIA_ONLY(MemcpyDtoDAsync_v2, MemcpyDtoDAsync)
NVIDIA_ONLY(StreamWriteValue32_v2, StreamWriteValue32)
NVIDIA_ONLY(StreamWaitEvent, StreamWaitEvent)
NVIDIA_ONLY(EventCreate, EventCreateWithFlags)
NVIDIA_ONLY(EventDestroy_v2, EventDestroy)
NVIDIA_ONLY(EventRecord, EventRecord)
NVIDIA_ONLY(EventSynchronize, EventSynchronize)
NVIDIA_ONLY(EventElapsedTime, EventElapsedTime)
NVIDIA_ONLY(Array3DGetDescriptor_v2, Array3DGetDescriptor)
NVIDIA_ONLY(TexObjectGetResourceDesc, TexObjectGetResourceDesc)
NVIDIA_ONLY(SurfObjectCreate, CreateSurfaceObject)
NVIDIA_ONLY(SurfObjectDestroy, DestroySurfaceObject)
NVIDIA_ONLY(SurfObjectGetResourceDesc, TexObjectGetResourceDesc)

d4r_cu_result cuInit(unsigned flags) { return flags == 0 ? 0 : D4R_CU_INVALID_VALUE; }

d4r_cu_result cuDriverGetVersion(int* version) {
  *version = 13000;
  return 0;
}

d4r_cu_result cuGetErrorString(d4r_cu_result result, const char** text) {
  *text = result == D4R_CU_NOT_SUPPORTED ? "not supported" : "refused";
  return 0;
}

d4r_cu_result cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return 0;
}

d4r_cu_result cuDeviceGetAttribute(int* value, int attribute) {
  *value = attribute == D4R_CU_CAPABILITY_MAJOR ? 9 : 0;
  return 0;
}

d4r_cu_result cuMemcpyDtoH_v2(void* to, d4r_cu_address from, size_t bytes) {
  return HIP(MemcpyAsync)(to, from, bytes, COPY_BY_ADDRESS, NULL);
}

d4r_cu_result cuMemcpyHtoD_v2(d4r_cu_address to, const void* from, size_t bytes) {
  return HIP(MemcpyAsync)(to, from, bytes, COPY_BY_ADDRESS, NULL);
}

typedef struct {
  void (*function)(d4r_cu_handle, d4r_cu_result, void*);
  d4r_cu_handle stream;
  void* data;
} stream_callback;

static void call_back(stream_callback* callback) {
  callback->function(callback->stream, 0, callback->data);
  free(callback);
}

d4r_cu_result cuStreamAddCallback(d4r_cu_handle stream, void* function, void* data, unsigned flags) {
  if (flags != 0) return D4R_CU_INVALID_VALUE;
  stream_callback* callback = malloc(sizeof *callback);
  *callback = (stream_callback){function, stream, data};
  return HIP(LaunchHostFunc)(stream, call_back, callback);
}

// It has floats, to show that they pass the bridge.
d4r_cu_result cuTexRefSetMipmapLevelClamp(float* difference, float least, float most) {
  *difference = most - least;
  return 0;
}

// ---- Contexts, which are only numbers ----

static __thread d4r_cu_handle stack[8];
static __thread int depth;

d4r_cu_result cuCtxPushCurrent_v2(d4r_cu_handle context) {
  stack[++depth] = context;
  return 0;
}

d4r_cu_result cuCtxPopCurrent_v2(d4r_cu_handle* context) {
  *context = stack[depth--];
  return 0;
}

d4r_cu_result cuCtxGetCurrent(d4r_cu_handle* context) {
  *context = stack[depth];
  return 0;
}

d4r_cu_result cuCtxSetCurrent(d4r_cu_handle context) {
  stack[depth] = context;
  return 0;
}

d4r_cu_result cuCtxGetDevice(int* device) {
  *device = 0;
  return stack[depth] ? 0 : D4R_CU_INVALID_VALUE;
}

static int primary_users;

d4r_cu_result cuDevicePrimaryCtxRetain(d4r_cu_handle* context) {
  ++primary_users;
  *context = (d4r_cu_handle)1;
  return 0;
}

d4r_cu_result cuDevicePrimaryCtxRelease_v2(void) { return primary_users-- > 0 ? 0 : D4R_CU_INVALID_VALUE; }

d4r_cu_result cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  *flags = 0;
  *active = device == 0 && primary_users > 0;
  return 0;
}

d4r_cu_result cuCtxCreate_v2(d4r_cu_handle* context) {
  static uintptr_t last = 1;
  return cuCtxPushCurrent_v2(*context = (d4r_cu_handle)++last);
}

d4r_cu_result cuCtxDestroy_v2(d4r_cu_handle context) {
  d4r_destroy_stored_value(context);
  if (depth > 0 && stack[depth] == context) --depth;
  d4r_unload_all_modules();
  return 0;
}

// ---- cuGetProcAddress ----

d4r_cu_result cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags,
                                  int* status) {
  Dl_info self;
  dladdr((void*)cuInit, &self);
  void* library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  const bool is_old = strcmp(name, "cuGetProcAddress") == 0 && version < 12000;
  const char* suffixes[] = {flags == D4R_CU_PER_THREAD_STREAM ? "_ptsz" : "_none", is_old ? "" : "_v2", ""};
  *function = NULL;
  for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes && !*function; ++i) {
    char symbol[128];
    (void)snprintf(symbol, sizeof symbol, "%s%s", name, suffixes[i]);
    *function = dlsym(library, symbol);
  }
  if (status) *status = *function ? 0 : 1;
  return *function ? 0 : D4R_CU_NOT_FOUND;
}

d4r_cu_result cuGetProcAddress(const char* name, void** function, int version, uint64_t flags) {
  return cuGetProcAddress_v2(name, function, version, flags, NULL);
}
