// The file that names the modules whose code may be running. It outlives a daemon that they bring down, and
// tells the next one.
//
// Its lines: "d4r-modules 1"; for each module "module", id, engine, kernels, exact, folder, report and
// weights, between tabs; and perhaps "cause", a tab and how the daemon ended.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "daemon/modules/stack/module.h"

namespace d4r {

struct ModuleRecord {
  std::vector<ModuleInfo> modules;
  std::string cause;  // empty if the daemon could not say, as when it was killed
};

// In one step.
absl::Status WriteModuleRecord(const std::filesystem::path& file, std::span<const ModuleInfo> modules);
// Safe in a signal handler.
void AppendCause(const char* file, const char* cause);
// Empty if there is no such file. Removes it.
ModuleRecord TakeModuleRecord(const std::filesystem::path& file);

}  // namespace d4r
