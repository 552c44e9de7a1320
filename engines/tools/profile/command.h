// d4r-profile, the work of `d4rctl profile`.
#pragma once

#include <functional>

#include "kernels/device/device.h"
#include "kernels/ops/product_op.h"

namespace d4r::profile {

// Takes products, each with the tile that won among all instances, verified and timed.
using KeepWinners = std::function<void(const DeviceInfo&, std::span<const ProductOp>)>;

// Returns the exit code. `keep` may be null.
int RunCommand(int argc, char** argv, const KeepWinners& keep);

}  // namespace d4r::profile
