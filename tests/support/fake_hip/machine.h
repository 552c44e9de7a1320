// What the parts of the stand-in share.
#pragma once

#include <optional>
#include <string>

#include "kernels/backends/hip/api.h"
#include "kernels/base/image.h"

// With the back end's own declarations, so that the compiler compares them with the definitions.
#define D4R_DECLARE(name, ...) extern "C" d4r::hip::Result hip##name(__VA_ARGS__);

namespace d4r::fake_hip {

using hip::DeviceProperties;
using hip::ExternalBufferDesc;
using hip::ExternalMemoryDesc;
using hip::Handle;
using hip::Result;

D4R_HIP_CALLS(D4R_DECLARE)
#undef D4R_DECLARE

inline constexpr Result kInvalidValue = 1;
inline constexpr Result kInvalidDevice = 101;
inline constexpr Result kNoBinaryForGpu = 209;
inline constexpr Result kNotFound = 500;
inline constexpr Result kLaunchFailure = 719;

// Empty if it is not set.
std::string Setting(const char* name);
// Of the calling thread's GPU.
std::string CurrentChip();
[[noreturn]] void Abort(const std::string& mistake);

struct Allocation {
  DeviceAddress start;
  size_t bytes;
};
// The memory that the GPU sees at `address`.
std::optional<Allocation> FindAllocation(const void* address);

// As a real runtime does before it frees memory.
void AwaitAllStreams();

}  // namespace d4r::fake_hip
