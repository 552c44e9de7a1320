// The log of each `d4rctl run`. proto/launch.h gives its form.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "client/ctl/findings/findings.h"

namespace d4r::ctl {

class LaunchLog {
 public:
  // Makes a file that only the user may read, and deletes the oldest. A failure is a warning, and gives a log
  // with no file: the game must still start.
  static LaunchLog Start(const std::string& program);

  // Empty if it has no file.
  const std::filesystem::path& path() const { return path_; }

  void Add(absl::string_view event, absl::string_view text) const;
  // Also to the standard error.
  void Warn(const std::string& text) const;

 private:
  std::filesystem::path path_;
};

// With those of Flatpak's Steam. The newest last.
std::vector<std::filesystem::path> LaunchLogs();

// None is a fault, since the launch may be long past.
std::vector<Finding> DiagnoseLaunch(const std::filesystem::path& log);

}  // namespace d4r::ctl
