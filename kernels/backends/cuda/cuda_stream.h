// Streams and events of the CUDA back end.
#pragma once

#include <memory>

#include "kernels/backends/cuda/kernel_set.h"
#include "kernels/device/device.h"

namespace d4r::cuda {

absl::StatusOr<std::unique_ptr<Stream>> MakeStream(const Context& context, const KernelSet& kernels);
absl::StatusOr<std::unique_ptr<Event>> MakeEvent(const Context& context);

}  // namespace d4r::cuda
