// The CPU back end: Highway kernels on a pool of threads.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/device/device.h"

namespace d4r {

// The Highway targets that are compiled in and that this CPU can run, fastest first. Never empty.
std::vector<std::string> CpuTargets();

// `threads` 0: every core that this process may use. Unless `target` is one of CpuTargets(), takes the
// fastest.
std::unique_ptr<Device> MakeCpuDevice(int threads, std::string_view target = {});

}  // namespace d4r
