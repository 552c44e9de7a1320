// The part of NVIDIA's driver API that the back end calls, declared here and found in libcuda.so.1 at run
// time, so that d4r builds and starts without it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/base/image.h"

namespace d4r::cuda {

using Result = int;
using Handle = struct Opaque*;  // a context, module, function, stream, event or external memory

inline constexpr Result kOutOfMemory = 2;
inline constexpr Result kNotReady = 600;

struct Copy2D {
  struct Side {
    size_t x_bytes = 0, y = 0;
    int memory_type = 4;  // unified: the driver looks the address up
    void* host = nullptr;
    DeviceAddress address = 0;
    Handle array = nullptr;
    size_t pitch = 0;
  } from, to;
  size_t row_bytes, rows;
};
static_assert(sizeof(Copy2D) == 128);

struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};
static_assert(sizeof(LaunchAttribute) == 72);

struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  Handle stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};
static_assert(sizeof(LaunchConfig) == 56);

struct AccessDesc {
  int location_type = 1;  // a device
  int device = 0;
  int flags = 3;  // read and write
};

struct ExternalMemoryDesc {
  int type = 1;  // an opaque descriptor
  alignas(8) int descriptor[4] = {};
  uint64_t bytes = 0;
  unsigned flags_and_reserved[17] = {};
};
static_assert(sizeof(ExternalMemoryDesc) == 104);

struct ExternalBufferDesc {
  uint64_t offset = 0, bytes = 0;
  unsigned flags_and_reserved[17] = {};
};
static_assert(sizeof(ExternalBufferDesc) == 88);

// X(name without "cu", version suffix, parameters)
#define D4R_CUDA_CALLS(X)                                                                 \
  X(Init, "", unsigned)                                                                   \
  X(DriverGetVersion, "", int*)                                                           \
  X(GetErrorString, "", Result, const char**)                                             \
  X(DeviceGetCount, "", int*)                                                             \
  X(DeviceGet, "", int*, int)                                                             \
  X(DeviceGetName, "", char*, int, int)                                                   \
  X(DeviceGetPCIBusId, "", char*, int, int)                                               \
  X(DeviceGetAttribute, "", int*, int, int)                                               \
  X(DevicePrimaryCtxRetain, "", Handle*, int)                                             \
  X(DevicePrimaryCtxRelease, "_v2", int)                                                  \
  X(DevicePrimaryCtxSetFlags, "_v2", int, unsigned)                                       \
  X(CtxSetCurrent, "", Handle)                                                            \
  X(ModuleLoadData, "", Handle*, const void*)                                             \
  X(ModuleUnload, "", Handle)                                                             \
  X(ModuleGetFunction, "", Handle*, Handle, const char*)                                  \
  X(ModuleGetGlobal, "_v2", DeviceAddress*, size_t*, Handle, const char*)                 \
  X(FuncGetAttribute, "", int*, int, Handle)                                              \
  X(FuncSetAttribute, "", Handle, int, int)                                               \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, "", int*, Handle, int, size_t)             \
  X(LaunchKernelEx, "", const LaunchConfig*, Handle, const void**, void**)                \
  X(LaunchHostFunc, "", Handle, void (*)(void*), void*)                                   \
  X(DeviceTotalMem, "_v2", size_t*, int)                                                  \
  X(MemGetInfo, "_v2", size_t*, size_t*)                                                  \
  X(MemAlloc, "_v2", DeviceAddress*, size_t)                                              \
  X(MemFree, "_v2", DeviceAddress)                                                        \
  X(MemHostAlloc, "", void**, size_t, unsigned)                                           \
  X(MemFreeHost, "", void*)                                                               \
  X(MemHostRegister, "_v2", void*, size_t, unsigned)                                      \
  X(MemHostUnregister, "", void*)                                                         \
  X(MemHostGetDevicePointer, "_v2", DeviceAddress*, void*, unsigned)                      \
  X(MemImportFromShareableHandle, "", uint64_t*, intptr_t, int)                           \
  X(MemRelease, "", uint64_t)                                                             \
  X(MemAddressReserve, "", DeviceAddress*, size_t, size_t, DeviceAddress, uint64_t)       \
  X(MemAddressFree, "", DeviceAddress, size_t)                                            \
  X(MemMap, "", DeviceAddress, size_t, size_t, uint64_t, uint64_t)                        \
  X(MemUnmap, "", DeviceAddress, size_t)                                                  \
  X(MemSetAccess, "", DeviceAddress, size_t, const AccessDesc*, size_t)                   \
  X(ImportExternalMemory, "", Handle*, const ExternalMemoryDesc*)                         \
  X(ExternalMemoryGetMappedBuffer, "", DeviceAddress*, Handle, const ExternalBufferDesc*) \
  X(DestroyExternalMemory, "", Handle)                                                    \
  X(MemcpyDtoH, "_v2", void*, DeviceAddress, size_t)                                      \
  X(MemcpyHtoD, "_v2", DeviceAddress, const void*, size_t)                                \
  X(Memcpy2DAsync, "_v2", const Copy2D*, Handle)                                          \
  X(MemsetD8Async, "", DeviceAddress, unsigned char, size_t, Handle)                      \
  X(StreamCreate, "", Handle*, unsigned)                                                  \
  X(StreamDestroy, "_v2", Handle)                                                         \
  X(StreamQuery, "", Handle)                                                              \
  X(StreamSynchronize, "", Handle)                                                        \
  X(StreamWaitValue32, "_v2", Handle, DeviceAddress, uint32_t, unsigned)                  \
  X(StreamWriteValue32, "_v2", Handle, DeviceAddress, uint32_t, unsigned)                 \
  X(EventCreate, "", Handle*, unsigned)                                                   \
  X(EventDestroy, "_v2", Handle)                                                          \
  X(EventRecord, "", Handle, Handle)                                                      \
  X(EventElapsedTime, "", float*, Handle, Handle)

struct Driver {
  // Loads and initialises the driver once; it stays for the life of the process.
  static absl::StatusOr<const Driver*> Get();

  // `doing` completes "cannot ...".
  absl::Status Check(Result result, const char* doing) const;

#define D4R_DECLARE(name, suffix, ...) Result (*name)(__VA_ARGS__) = nullptr;
  D4R_CUDA_CALLS(D4R_DECLARE)  // NOLINT(readability-identifier-naming, bugprone-macro-parentheses)
#undef D4R_DECLARE
};

// A GPU's context. `context->Call(...)` makes it current on the calling thread first.
struct Context {
  const Driver* operator->() const {
    driver->CtxSetCurrent(handle);
    return driver;
  }
  absl::Status Check(Result result, const char* doing) const { return driver->Check(result, doing); }

  const Driver* driver;
  Handle handle;
  int device;
};

}  // namespace d4r::cuda
