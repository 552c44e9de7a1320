// One op of an engine with all that it needs to run again, on any device.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engines/tools/capture/dump.h"
#include "engines/tools/capture/operands.h"
#include "kernels/device/device.h"
#include "kernels/ops/network.h"
#include "kernels/ops/op.h"

namespace d4r::capture {

inline constexpr uint8_t kPoison = 0xff;  // NaN as FP8, as a half and as a float

struct Launch {
  // The allocation that holds an operand of the op.
  size_t IndexOf(const Operand& operand) const;

  std::string engine;                      // "M"
  std::string stage;                       // the layer: "enc1"
  std::string kernel;                      // as its code object is named: "fp8_c64_h2_k16_m0_e0_p0"
  int frame = 0;                           // from the start of the capture
  Op op;                                   // with the addresses of the capture, which `memory` explains
  std::shared_ptr<const Network> weights;  // null if the op has none
  // One for each run of overlapping operands. Those that the op writes have `after`. What it does not read
  // may be poison.
  std::vector<Allocation> memory;
  // An earlier release's FrameState was shorter. Comparisons leave the rest out.
  size_t recorded_state_bytes = sizeof(FrameState);
};

std::string KernelOf(const Op& op);
// The op as its kernel takes it.
std::span<const uint8_t> ArgumentsOf(const Op& op);
// Tensors of the sizes that the op needs, all zeros; nothing if it needs none.
std::optional<Network> BlankWeightsOf(const Op& op);

// Writes a replay dump, with the plain weights beside it. If `device` is a GPU, the dump also has the packed
// weights and the geometry that its code object under `kernel_dir` needs, so that any runner can launch it.
absl::Status SaveLaunch(const std::filesystem::path& folder, Launch launch, const DeviceInfo& device,
                        const std::filesystem::path& kernel_dir);

// Whether SaveLaunch wrote this dump. Any other can only run on the code object that it was made for.
bool IsPortable(const std::filesystem::path& folder);

// Checks that the op is one that an engine could have made, and that its operands lie inside its memory. An
// earlier release's launch is migrated.
absl::StatusOr<Launch> LoadLaunch(const std::filesystem::path& folder);

// Every dump that ListDumps finds. To hold one at a time, call that and LoadLaunch.
absl::StatusOr<std::vector<Launch>> LoadLaunches(const std::filesystem::path& folder);

}  // namespace d4r::capture
