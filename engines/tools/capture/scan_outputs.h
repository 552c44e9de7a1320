// Looks for NaN and infinity in all that an op has written, on the device.
#pragma once

#include <cstdint>

#include "kernels/device/device.h"

namespace d4r::capture {

// Enqueues only. On a find, the word at `found` becomes `mark` if it is 0. A packed picture, or one at an odd
// address, is left out. The history beside it holds the same colours.
absl::Status ScanOutputs(Stream& stream, const Op& op, DeviceAddress found, uint32_t mark);

}  // namespace d4r::capture
