// The device as clients share it: all their memory comes out of one budget, and none shows what an earlier
// client left in it.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "kernels/device/device.h"

namespace d4r {

// Half of the machine's memory, or of the limit of this process's control group if that is less.
uint64_t HostMemoryBudget();
// The same, but no more than half of a GPU's memory, since games need the rest. 0 is for the CPU.
uint64_t MemoryBudget(uint64_t gpu_memory_bytes);

// Allocations, mapped host memory and its mirrors count against `budget`, and fail with ResourceExhausted
// beyond it. Packed weights, a client's own GPU memory and a GPU's AllocateHost do not count.
//
// On the CPU an allocation starts as zeros. A GPU's is wiped as it is freed, where waiting for it is allowed.
absl::StatusOr<std::unique_ptr<Device>> ShareDevice(std::unique_ptr<Device> device, uint64_t budget);

}  // namespace d4r
