// The backing driver, NVIDIA's or ZLUDA, and the calls that the bridge makes on its own account.
//
// The driver is the first of: the file that D4R_CUDA_DRIVER or D4R_ZLUDA_LIBCUDA names; libcuda.so.1 or
// libcuda.so in D4R_ZLUDA_DIR; the next libcuda.so.1 in the process, on LD_LIBRARY_PATH, in the system's
// folders or in the loader's cache. With none, calls give CUDA_ERROR_NO_DEVICE, and cuGetErrorString says
// why. A function that it lacks gives CUDA_ERROR_NOT_SUPPORTED. Old names such as cuMemAlloc take the layouts
// of their _v2.
//
// Over ZLUDA, contexts and compiling PTX are ZLUDA's. HIP does the shim's shareable memory, copies, events
// and stream waits, loads and launches each .hsaco, and fills ZLUDA's gaps (over_hip.c).
#pragma once

#include <stdbool.h>

#include "client/cuda_bridge/api.h"

#define D4R_LAUNCH_PARAMETERS                                                                         \
  d4r_cu_handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, d4r_cu_handle, \
      void**, void**

// X(field, CUDA's name, parameters): always the backing driver's.
#define D4R_DRIVER_CALLS(X)                                                           \
  X(get_context, cuCtxGetCurrent, d4r_cu_handle*)                                     \
  X(push_context, cuCtxPushCurrent_v2, d4r_cu_handle)                                 \
  X(pop_context, cuCtxPopCurrent_v2, d4r_cu_handle*)                                  \
  X(get_device, cuCtxGetDevice, int*)                                                 \
  X(device_attribute, cuDeviceGetAttribute, int*, int, int)                           \
  X(primary_context_state, cuDevicePrimaryCtxGetState, int, unsigned*, int*)          \
  X(retain_primary, cuDevicePrimaryCtxRetain, d4r_cu_handle*, int)                    \
  X(release_primary, cuDevicePrimaryCtxRelease_v2, int)                               \
  X(synchronize_context, cuCtxSynchronize, void)                                      \
  X(describe_error, cuGetErrorString, d4r_cu_result, const char**)                    \
  X(load_ptx, cuModuleLoadData, d4r_cu_handle*, const void*)                          \
  X(unload_ptx, cuModuleUnload, d4r_cu_handle)                                        \
  X(find_function, cuModuleGetFunction, d4r_cu_handle*, d4r_cu_handle, const char*)   \
  X(set_function_attribute, cuFuncSetAttribute, d4r_cu_handle, int, int)              \
  X(function_parameter, cuFuncGetParamInfo, d4r_cu_handle, size_t, size_t*, size_t*)  \
  X(kernel_parameter, cuKernelGetParamInfo, d4r_cu_handle, size_t, size_t*, size_t*)  \
  X(launch, cuLaunchKernel, D4R_LAUNCH_PARAMETERS)                                    \
  X(texture_resource, cuTexObjectGetResourceDesc, d4r_cu_resource*, uint64_t)         \
  X(surface_resource, cuSurfObjectGetResourceDesc, d4r_cu_resource*, uint64_t)        \
  X(address_range, cuMemGetAddressRange_v2, d4r_cu_address*, size_t*, d4r_cu_address) \
  X(download, cuMemcpyDtoH_v2, void*, d4r_cu_address, size_t)

// X(field, CUDA's name, HIP's name, parameters): HIP's over ZLUDA, whose devices, streams, arrays, texture
// objects and addresses are HIP's own. The last parameter of wait_word is HIP's mask, which CUDA does not
// read.
#define D4R_GPU_CALLS(X)                                                                                   \
  X(pci_address, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, char*, int, int)                               \
  X(granularity, cuMemGetAllocationGranularity, hipMemGetAllocationGranularity, size_t*,                   \
    const d4r_cu_allocation*, int)                                                                         \
  X(create_memory, cuMemCreate, hipMemCreate, uint64_t*, size_t, const d4r_cu_allocation*, uint64_t)       \
  X(release_memory, cuMemRelease, hipMemRelease, uint64_t)                                                 \
  X(reserve, cuMemAddressReserve, hipMemAddressReserve, d4r_cu_address*, size_t, size_t, d4r_cu_address,   \
    uint64_t)                                                                                              \
  X(unreserve, cuMemAddressFree, hipMemAddressFree, d4r_cu_address, size_t)                                \
  X(map, cuMemMap, hipMemMap, d4r_cu_address, size_t, size_t, uint64_t, uint64_t)                          \
  X(unmap, cuMemUnmap, hipMemUnmap, d4r_cu_address, size_t)                                                \
  X(set_access, cuMemSetAccess, hipMemSetAccess, d4r_cu_address, size_t, const d4r_cu_access*, size_t)     \
  X(share, cuMemExportToShareableHandle, hipMemExportToShareableHandle, void*, uint64_t, int, uint64_t)    \
  X(register_host, cuMemHostRegister_v2, hipHostRegister, void*, size_t, unsigned)                         \
  X(unregister_host, cuMemHostUnregister, hipHostUnregister, void*)                                        \
  X(address_of_host, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer, d4r_cu_address*, void*,        \
    unsigned)                                                                                              \
  X(write_word, cuStreamWriteValue32_v2, hipStreamWriteValue32, d4r_cu_handle, d4r_cu_address, uint32_t,   \
    unsigned)                                                                                              \
  X(wait_word, cuStreamWaitValue32_v2, hipStreamWaitValue32, d4r_cu_handle, d4r_cu_address, uint32_t,      \
    unsigned, uint32_t)                                                                                    \
  X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, d4r_cu_address, d4r_cu_address, size_t, d4r_cu_handle) \
  X(copy_rows, cuMemcpy2DAsync_v2, hipMemcpyParam2DAsync, const d4r_cu_copy*, d4r_cu_handle)               \
  X(describe_array, cuArray3DGetDescriptor_v2, hipArray3DGetDescriptor, d4r_cu_array_desc*, d4r_cu_handle) \
  X(mipmap_level, cuMipmappedArrayGetLevel, hipMipmappedArrayGetLevel, d4r_cu_handle*, d4r_cu_handle,      \
    unsigned)                                                                                              \
  X(synchronize_stream, cuStreamSynchronize, hipStreamSynchronize, d4r_cu_handle)                          \
  X(capture_status, cuStreamIsCapturing, hipStreamIsCapturing, d4r_cu_handle, int*)                        \
  X(wait_event, cuStreamWaitEvent, hipStreamWaitEvent, d4r_cu_handle, d4r_cu_handle, unsigned)             \
  X(create_event, cuEventCreate, hipEventCreateWithFlags, d4r_cu_handle*, unsigned)                        \
  X(destroy_event, cuEventDestroy_v2, hipEventDestroy, d4r_cu_handle)                                      \
  X(record_event, cuEventRecord, hipEventRecord, d4r_cu_handle, d4r_cu_handle)                             \
  X(synchronize_event, cuEventSynchronize, hipEventSynchronize, d4r_cu_handle)                             \
  X(elapsed_time, cuEventElapsedTime, hipEventElapsedTime, float*, d4r_cu_handle, d4r_cu_handle)           \
  X(load_native, cuModuleLoadData, hipModuleLoadData, d4r_cu_handle*, const void*)                         \
  X(unload_native, cuModuleUnload, hipModuleUnload, d4r_cu_handle)                                         \
  X(find_native, cuModuleGetFunction, hipModuleGetFunction, d4r_cu_handle*, d4r_cu_handle, const char*)    \
  X(launch_native, cuLaunchKernel, hipModuleLaunchKernel, D4R_LAUNCH_PARAMETERS)

// No call is null: one that the driver lacks fails.
typedef struct d4r_driver {
  void* library;      // null if there is none
  char failure[400];  // and why
  bool over_hip;
// NOLINTBEGIN(bugprone-macro-parentheses)
#define D4R_DRIVER_FIELD(field, cuda_name, ...) d4r_cu_result (*field)(__VA_ARGS__);
#define D4R_GPU_FIELD(field, cuda_name, hip_name, ...) d4r_cu_result (*field)(__VA_ARGS__);
  // NOLINTEND(bugprone-macro-parentheses)
  D4R_DRIVER_CALLS(D4R_DRIVER_FIELD)
  D4R_GPU_CALLS(D4R_GPU_FIELD)
} d4r_driver;

// Loads it at the first call, for good.
const d4r_driver* d4r_get_driver(void);

// A function of the driver or, over ZLUDA, of its HIP runtime; else one that fails.
void* d4r_driver_symbol(const char* name);

// The same, as the type of `like`, and looked up once.
#define D4R_DRIVERS(name, like)                              \
  __extension__({                                            \
    static void* kept;                                       \
    void* symbol = __atomic_load_n(&kept, __ATOMIC_ACQUIRE); \
    if (!symbol) {                                           \
      symbol = d4r_driver_symbol(name);                      \
      __atomic_store_n(&kept, symbol, __ATOMIC_RELEASE);     \
    }                                                        \
    (__typeof__(&(like)))symbol;                             \
  })

// Never null.
const char* d4r_result_text(d4r_cu_result result);
// A program's stream, fit for D4R_GPU_CALLS.
d4r_cu_handle d4r_gpu_stream(d4r_cu_handle stream);
// Whether work on such a stream goes into a graph instead of running.
bool d4r_is_capturing(d4r_cu_handle stream);
