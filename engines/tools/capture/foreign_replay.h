// Runs a dump on the code object that it was made for, knowing nothing of what the kernel does.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engines/tools/capture/dump.h"
#include "kernels/backends/foreign/foreign_code.h"

namespace d4r::capture {

struct ForeignOutcome {
  std::vector<Bytes> memory;  // every allocation, after one run
  std::string stray_write;    // empty if the guards are whole
  std::vector<float> milliseconds;
};

// `code` is a code object, or a folder with one that is named like the kernel. Follows upstream's rules for a
// native kernel: NAME_prep, NAME_post1 and on, and the globals that change the launch.
absl::StatusOr<ForeignOutcome> ReplayForeign(Device& device, const Dump& dump,
                                             const std::filesystem::path& code, int timed_runs);

// What those rules make of the dump's launch. With `again`, the same arguments have been launched before.
std::vector<ForeignLaunch> PlanForeign(const ForeignCode& code, const Dump& dump, bool again);

}  // namespace d4r::capture
