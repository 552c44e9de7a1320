// A host device that poses as a GPU, so that the daemon stages host frames and imports "GPU memory", which
// here is any memfd. It aborts if memory is freed or code is loaded while a stream waits for a word, which
// could hang a real GPU, and logs each such wait to stderr.
#pragma once

#include <memory>
#include <string>

#include "kernels/device/device.h"

namespace d4r {

inline constexpr char kFakeGpuWaitLine[] = "fake GPU: a stream waits for a word\n";

// If it `stalls`, MemoryInUse lasts until no stream waits, and holds up every Stream::Idle meanwhile.
std::unique_ptr<Device> MakeFakeGpu(std::unique_ptr<Device> host, const std::string& pci_address,
                                    bool stalls = false);

}  // namespace d4r
