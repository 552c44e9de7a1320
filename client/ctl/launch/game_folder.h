// What a game's own folder holds: upscalers, anti-cheat and OptiScaler. Nothing in it is changed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace d4r::ctl {

bool IsWindowsProgram(const std::string& word);

// The word of a command that is most likely the game, behind any wrappers.
std::string ProgramOf(const std::vector<std::string>& command);

struct GameFolder {
  // In the order in which a player should try them.
  enum class Kind { kFsr, kXess, kDlss, kOldFsr };
  struct Upscaler {
    Kind kind;
    std::filesystem::path file;

    auto operator<=>(const Upscaler&) const = default;
  };

  // The folder that Steam names, else the program's. Its search is bounded, and takes the top first.
  static GameFolder Survey(const std::string& program);
  static const char* NameOf(Kind kind);

  bool Has(Kind kind) const;
  // What to choose in the game's menu.
  std::string Advice() const;

  std::filesystem::path path;  // empty if it is unknown. The other paths are relative to it
  std::vector<Upscaler> upscalers;
  std::filesystem::path anti_cheat;  // its first sign, if any
  std::filesystem::path optiscaler;  // its DLL, which has the name of one of Windows
};

}  // namespace d4r::ctl
