// The variables that put our layer, libraries and DLLs in a game's way. docs/adapters.md lists them.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/ctl/launch/game_files.h"

namespace d4r::ctl {

using Variables = std::map<std::string, std::string>;

// What a command starts its game with, as far as its words show.
enum class Runner { kUnknown, kWine, kProton };

Runner RunnerOf(const std::vector<std::string>& command);

struct GameSetup {
  Runner runner = Runner::kUnknown;
  bool with_bridge = false;   // it takes the place of the game's CUDA driver
  std::string optiscaler;     // the name of its DLL, without .dll; empty if the game has none
  std::filesystem::path log;  // may be empty
};

// A list keeps what this process's environment has in it. Makes the socket folder.
absl::Status AddGameVariables(const GameFiles& files, const GameSetup& setup, Variables& variables);

}  // namespace d4r::ctl
