// Step 2 of the gate.
#pragma once

#include "kernels/device/device.h"

namespace d4r {

// Whether `probe` packs the value of each finite FP8 code, from a float and from a half, into that code, and
// unpacks it again. Waits for the device, with no deadline.
absl::Status CheckPacking(Device& device, Stream& stream, const LoadedKernel& probe);

}  // namespace d4r
