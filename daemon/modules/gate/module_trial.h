// Steps 2 to 4 of the gate, in this process, which the module may therefore hang or kill.
#pragma once

#include <csignal>
#include <filesystem>

#include "daemon/modules/gate/module_folder.h"
#include "daemon/modules/gate/module_report.h"
#include "daemon/modules/stack/module_check.h"

namespace d4r {

// Ends the process when one call of the module's code takes far too long.
inline constexpr int kHangSignal = SIGALRM;

// The report after step 1.
ModuleReport BeginReport(const absl::StatusOr<ModuleFolder>& read, const DeviceInfo& device);

// Prints the report as a line of JSON before each thing that it does, so that the last line tells where a
// crash was, and once more when it has finished. An error gives the report's reason.
absl::Status TryModule(const ModuleOrder& order, Device& device, const std::filesystem::path& weights_dir);

}  // namespace d4r
