// Steam as a Flatpak, seen from outside its sandbox.
#pragma once

#include <filesystem>
#include <vector>

#include "client/ctl/findings/findings.h"

namespace d4r::ctl {

inline constexpr char kFlatpakSteam[] = "com.valvesoftware.Steam";

// Whether its games can use this installation and the daemon in `socket_dir`. Nothing if it is not installed.
std::vector<Finding> DiagnoseFlatpak(const std::filesystem::path& socket_dir);

}  // namespace d4r::ctl
