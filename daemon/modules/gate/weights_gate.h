// Decides whether a file of weights may be served. Step 1 reads it here. Step 2 looks at its pictures, in a
// process of its own, so that no game waits for the allocations.
#pragma once

#include "daemon/modules/stack/module_check.h"
#include "daemon/selftest/self_tester.h"

namespace d4r {

// Whether a module's path is meant as weights, not as a folder of kernels.
bool NamesWeights(const std::filesystem::path& module);

// As ModuleChecker. The program takes d4rd's --check-weights.
ModuleCheck CheckWeights(const SelfTester::Options& options, const DeviceInfo& device, int cpu_threads,
                         const ModuleOrder& order, const std::atomic<bool>& cancelled);

// The other process's part: prints the scores of the file's pictures.
absl::Status PrintWeightsScores(const std::filesystem::path& file, Device& device);

}  // namespace d4r
