// Which of a machine's GPUs to run on, whatever their vendors.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/device/device.h"
#include "kernels/device/obstacle.h"

namespace d4r::gpu {

// A GPU that a runtime lists. Only opening it shows whether d4r can use it.
struct Candidate {
  std::string name;
  std::string pci_address;
  bool integrated = false;
  // May add to `notes` what a user should know of a device that opens, such as a fallback in use.
  std::function<absl::StatusOr<std::unique_ptr<Device>>(std::vector<Obstacle>& notes)> open;
  uint64_t memory_bytes = 0;
  bool software = false;  // a driver that runs on the CPU
};

struct Backend {
  std::string name;
  // Fails rather than return none. Starts the vendor's runtime, so it is called only if needed.
  std::function<absl::StatusOr<std::vector<Candidate>>()> list;
};

struct Choice {
  absl::StatusOr<std::unique_ptr<Device>> device;  // an error has each failure, and the code of the first
  std::string reason;                              // with the failure of each better GPU
  std::vector<Obstacle> obstacles;                 // all that the reason tells of
  uint64_t memory_bytes = 0;                       // of the GPU
};

// The first that opens of: the GPU at `game_address`, if that is not empty; the discrete ones; the integrated
// ones; the software drivers. `backends` breaks ties.
Choice Choose(std::span<const Backend> backends, const std::string& game_address);

}  // namespace d4r::gpu
