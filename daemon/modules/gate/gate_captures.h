// The launches that the gate tries a module on.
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
