// Chooses and opens a back end.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/device/device.h"
#include "kernels/device/obstacle.h"

namespace d4r {

struct DeviceOptions {
  std::string backend = "auto";      // auto, hip, cuda, vulkan or cpu
  std::filesystem::path kernel_dir;  // holds a folder of code objects per target
  std::string target;                // one of those, Highway's or Vulkan's; empty: the chip's best
  int cpu_threads = 0;               // 0: every core that this process may use
  // The game's GPU, as in "0000:03:00.0". If it is empty, absent or unusable, a discrete GPU comes first.
  std::string pci_address;
  // For pipelines that Vulkan's driver has compiled. Empty: none are kept.
  std::filesystem::path cache_dir;
  // Whether "vulkan" may take a driver that runs on the CPU, for want of a GPU. "auto" never does.
  bool software_allowed = true;
};

struct OpenedDevice {
  std::unique_ptr<Device> device;
  std::string reason;               // why this back end and this GPU, with the failure of each better one
  std::vector<Obstacle> obstacles;  // all that the reason tells of
  uint64_t gpu_memory_bytes = 0;    // 0 for the CPU
};

// "auto" takes the best back end that works. A back end asked for by name never falls back.
absl::StatusOr<OpenedDevice> OpenDevice(const DeviceOptions& options);

// Holds kernels/ and weights/: $D4R_DATA_DIR, else ../share/d4r from the program's folder, else its parent.
std::filesystem::path DefaultDataDir();

}  // namespace d4r
