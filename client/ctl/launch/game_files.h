// Where the files that enter games are, in a build folder or an installation, and which are missing.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "client/ctl/findings/findings.h"

namespace d4r::ctl {

struct GameFiles {
  // Those of the running d4rctl.
  static GameFiles Locate();

  std::filesystem::path lib() const { return prefix / "lib"; }
  std::filesystem::path share() const { return prefix / "share"; }
  std::filesystem::path libraries() const { return lib() / "d4r"; }
  // The programs' libraries. Only the tarball has them.
  std::filesystem::path bundled() const { return lib() / "d4r-bundled"; }
  // Links to the libraries for Linux games, without the CUDA bridge.
  std::filesystem::path upscalers() const { return libraries() / "upscalers"; }
  std::filesystem::path wine() const { return libraries() / "wine"; }
  std::filesystem::path proton_hook() const { return wine() / "proton"; }
  std::filesystem::path placeholder() const { return wine() / "system32/placeholder"; }

  // As WINEDLLOVERRIDES names them. Those that are absent are in neither list.
  struct DllNames {
    std::vector<std::string> usable;
    std::vector<std::string> damaged;  // unreadable, or not a library
  };
  DllNames Dlls() const;
  // A finding for each part that lacks a usable file.
  std::vector<Finding> Missing(bool for_windows_too) const;

  std::filesystem::path prefix;
};

}  // namespace d4r::ctl
