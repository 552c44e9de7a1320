// The launches that the gate tries a module on.
//
// By default they come from scenes whose sizes divide into no window: two frames each of a moving scene with
// alpha, from 59x35 to 110x66, and of that scene 4096 times darker and brighter at a fixed exposure. One
// large frame, too large for the reference, makes blocks loop over their work: 1920x1080 to 3840x2160 on a
// GPU, and 240x135 to 480x270 on the CPU.
#pragma once

#include <filesystem>
#include <string>

#include "absl/functional/function_ref.h"
#include "daemon/modules/gate/module_folder.h"
#include "daemon/modules/stack/module_check.h"
#include "engines/tools/capture/launch.h"

namespace d4r {

struct GateCapture {
  capture::Launch launch;
  std::string source;  // "frame 1 of the dark scene"
  bool too_large_for_reference = false;
};

// Those of the module's kernels, in the order of their launches: from the order's captures, or else from
// scenes that the baseline plays now. Stops at the first error.
absl::Status ForEachCapture(const ModuleOrder& order, const ModuleFolder& read, Device& device,
                            const std::filesystem::path& weights_dir,
                            absl::FunctionRef<absl::Status(GateCapture)> visit);

}  // namespace d4r
