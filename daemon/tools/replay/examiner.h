// Runs one launch after another, compares it and times it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "daemon/tools/replay/report.h"

namespace d4r::replay {

class Examiner {
 public:
  struct Options {
    std::string against;  // recorded, cpu, reference or none
    int runs = 1;
    std::filesystem::path kernel_dir;
    std::filesystem::path code;  // may be empty
    std::filesystem::path save;  // likewise
  };

  Examiner(Device& device, Options options);

  // What goes wrong with the launch is its report's fault. An error is one of saving.
  absl::StatusOr<LaunchReport> Examine(capture::Launch launch);
  absl::StatusOr<LaunchReport> Examine(capture::Dump dump);

 private:
  absl::Status Run(capture::Launch& launch, LaunchReport& report) const;
  // Null if --code has none for it.
  absl::StatusOr<std::unique_ptr<LoadedKernel>> LoadReplacement(const std::string& kernel) const;
  std::filesystem::path NextFolder(const std::string& kernel) {
    return options_.save / capture::DumpName(saved_++, kernel);
  }

  Device& device_;
  const Options options_;
  std::unique_ptr<Device> judge_;  // for "cpu" and "reference"
  size_t saved_ = 0;
};

}  // namespace d4r::replay
