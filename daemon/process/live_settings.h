// The settings in force: those of the start, or of the last file since that had no error.
#pragma once

#include <filesystem>
#include <string>

#include "proto/settings/settings.h"

namespace d4r {

class LiveSettings {
 public:
  // Reads the file, and logs its faults. A bad one is salvaged: it must not keep games unserved.
  explicit LiveSettings(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const Settings& current() const { return current_; }

  // Takes the result of a later read, and logs what is new in it. Returns whether current() has changed.
  bool Update(Settings read);

 private:
  const std::filesystem::path path_;
  Settings at_start_;
  Settings current_;
  Settings last_read_;
};

}  // namespace d4r
