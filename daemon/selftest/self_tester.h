// Decides whether an engine may be served on a device. Each check has a process of its own, since a GPU that
// has never run these kernels may hang, and its runtime may abort.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "daemon/cache/cache.h"
#include "daemon/selftest/verdict.h"

namespace d4r {

class SelfTester {
 public:
  struct Options {
    std::filesystem::path data_dir;
    std::filesystem::path cache_dir = Cache::DefaultFolder();
    // Takes d4rd's --check-engine, --backend, --gpu and --data-dir, and prints a Verdict as its last line.
    std::filesystem::path program = "/proc/self/exe";
    std::chrono::milliseconds timeout = std::chrono::seconds(60);  // for each engine
    int large_lines = selftest::kLargeLines;  // of the large frame; the program inherits D4R_SELFTEST_LINES
  };

  // Starts the program on that very device. What it is to check is left to add.
  static std::vector<std::string> CommandOn(const DeviceInfo& device, const Options& options);

  SelfTester(Options options, DeviceInfo device);

  // The verdict on this very chip, driver, program, kernels and weights, if there is one; otherwise Check's.
  Verdict Recall(const EngineInfo& engine) const;
  // Runs the self-test, and remembers a GPU's verdict unless it is unknown.
  Verdict Check(const EngineInfo& engine) const;

 private:
  std::string EntryName(const EngineInfo& engine) const;
  Digest KeyOf(const EngineInfo& engine) const;

  const Options options_;
  const DeviceInfo device_;
  const Cache cache_;
  Digest common_key_;
};

}  // namespace d4r
