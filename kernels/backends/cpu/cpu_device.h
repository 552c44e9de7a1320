// The CPU back end: Highway kernels on a pool of threads.
#pragma once

#include <memory>

#include "kernels/device/device.h"

namespace d4r {

// `threads` 0: every core that this process may use.
std::unique_ptr<Device> MakeCpuDevice(int threads);

}  // namespace d4r
