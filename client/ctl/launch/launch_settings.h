// The variables that d4r.ini stands for in a game's process.
#pragma once

#include <string>
#include <vector>

#include "proto/settings/settings.h"

namespace d4r::ctl {

// Leaves out those that are set already. The game is the last word of `command` that has a section, since
// wrappers come first. Faults of the file are warnings on the standard error: the game must still start.
Settings::Values LaunchVariables(const std::vector<std::string>& command);

// Both stand for a key, and for an option of `d4rctl run`.
constexpr char kBridgeVariable[] = "D4R_CUDA_BRIDGE";
constexpr char kAntiCheatVariable[] = "D4R_ALLOW_ANTI_CHEAT";

}  // namespace d4r::ctl
