#include "client/ctl/launch/game_folder.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "absl/strings/match.h"
#include "proto/clip/file.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

using enum GameFolder::Kind;

constexpr int kMaxEntries = 100'000;
constexpr uint64_t kMaxOptiScalerBytes = 256 << 20;

// Patterns of names, in any letter case.
constexpr std::pair<GameFolder::Kind, const char*> kUpscalers[] = {
    {kFsr, "@(amd_fidelityfx_@(dx12|vk|loader_dx12|upscaler_dx12).dll|libamd_fidelityfx_vk.so)"},
    {kXess, "libxess?(_dx11).dll"},
    {kDlss, "@(nvngx_dlss?(d).dll|libnvidia-ngx-dlss?(d).so*)"},
    {kOldFsr, "@(ffx_fsr2_api_*|ffx_fsr3upscaler_x64).dll"}};
constexpr char kAntiCheat[] =
    "@(EasyAntiCheat*|start_protected_game.exe|BattlEye|BEClient*.@(dll|so)|BEService*.exe|EAAntiCheat*|"
    "GameGuard|XIGNCODE*|AntiCheatExpert)";
constexpr char kOptiScalerNames[] = "@(dxgi|winmm|version|dbghelp|d3d12|wininet|winhttp|nvngx).dll";
constexpr char kFoldersOfPrograms[] = "@(bin|bin64|bin_x64|binaries|win64|wingdk|linux|x64|x64_dx12|x86_64)";

bool Matches(const fs::path& path, const char* pattern) {
  return fnmatch(pattern, path.filename().c_str(), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool IsOfTheSystem(const fs::path& path) {
  return std::ranges::any_of(std::array{"/usr/", "/bin/", "/sbin/"},
                             [&](const char* folder) { return path.string().starts_with(folder); });
}

// It holds other games too, so only its top is the game's.
bool IsShared(const fs::path& folder) {
  std::error_code ignored;
  const std::string home = fs::weakly_canonical(Variable("HOME"), ignored).string() + "/";
  return folder.parent_path() == folder.root_path() || home.starts_with(folder.string() + "/");
}

fs::path FolderOf(const std::string& program) {
  std::error_code error;
  if (const fs::path named = Variable("STEAM_COMPAT_INSTALL_PATH"); fs::is_directory(named, error))
    return fs::canonical(named, error);
  const bool is_path = IsWindowsProgram(program) || absl::StrContains(program, '/');
  fs::path file = fs::canonical(program, error);
  if (!is_path || error || IsOfTheSystem(file)) return {};
  if (fs::is_directory(file, error)) return file;
  fs::path folder = file.parent_path();
  // Unreal's programs are in ROOT/NAME/Binaries/Win64, and ROOT/Engine has the upscalers.
  for (bool below_name = false;
       (below_name || Matches(folder, kFoldersOfPrograms)) && !IsShared(folder.parent_path());
       folder = folder.parent_path()) {
    below_name = Matches(folder, "binaries") && fs::is_directory(folder / "../../Engine", error);
  }
  return folder;
}

// Games ship DLLs of these names too.
bool IsOptiScaler(const fs::path& file) {
  std::error_code ignored;
  return Matches(file, kOptiScalerNames) &&
         fs::exists(clip::FindFile(file.parent_path(), "OptiScaler.ini"), ignored) &&
         absl::StrContains(ReadFile(file, kMaxOptiScalerBytes).value_or(""), "OptiScaler");
}

void Examine(const fs::path& entry, GameFolder& game) {
  const auto relative = [&] { return entry.lexically_relative(game.path); };
  for (const auto& [kind, pattern] : kUpscalers) {
    if (Matches(entry, pattern)) game.upscalers.push_back({kind, relative()});
  }
  if (game.anti_cheat.empty() && Matches(entry, kAntiCheat)) game.anti_cheat = relative();
  if (game.optiscaler.empty() && IsOptiScaler(entry)) game.optiscaler = relative();
}

}  // namespace

bool IsWindowsProgram(const std::string& word) { return absl::EndsWithIgnoreCase(word, ".exe"); }

std::string ProgramOf(const std::vector<std::string>& command) {
  if (const auto windows = std::ranges::find_if(command, IsWindowsProgram); windows != command.end())
    return *windows;
  const auto own = std::find_if(command.rbegin(), command.rend(), [](const std::string& word) {
    std::error_code ignored;
    return absl::StrContains(word, '/') && !IsOfTheSystem(word) && fs::is_regular_file(word, ignored) &&
           access(word.c_str(), X_OK) == 0;
  });
  return own != command.rend() ? *own : command.front();
}

GameFolder GameFolder::Survey(const std::string& program) {
  GameFolder game = {.path = FolderOf(program)};
  if (game.path.empty()) return game;
  const bool descends = !IsShared(game.path);
  int entries = 0;
  for (std::deque<fs::path> folders = {game.path}; !folders.empty(); folders.pop_front()) {
    std::error_code error;
    std::error_code ignored;
    for (fs::directory_iterator entry(folders.front(), error), end;
         !error && entry != end && entries++ < kMaxEntries; entry.increment(error)) {
      Examine(entry->path(), game);
      if (descends && !entry->is_symlink(ignored) && entry->is_directory(ignored))
        folders.push_back(entry->path());
    }
    if (entries >= kMaxEntries) break;
  }
  std::ranges::sort(game.upscalers);
  return game;
}

const char* GameFolder::NameOf(Kind kind) {
  constexpr const char* kNames[] = {"FSR", "XeSS", "DLSS", "FSR 2 or 3.0"};
  return kNames[static_cast<int>(kind)];
}

bool GameFolder::Has(Kind kind) const {
  return std::ranges::find(upscalers, kind, &Upscaler::kind) != upscalers.end();
}

std::string GameFolder::Advice() const {
  if (path.empty()) return "the game's folder is not known; choose FSR, XeSS or DLSS in its menu";
  if (!optiscaler.empty())
    return "choose any upscaler in the game's menu, and FSR 3.1 or later in OptiScaler's";
  if (Has(kFsr))
    return Has(kXess) ? "choose FSR or XeSS in the game's menu" : "choose FSR in the game's menu";
  if (Has(kXess)) return "choose XeSS in the game's menu";
  if (Has(kDlss))
    return "choose DLSS in the game's menu; if it is not offered on this GPU, install OptiScaler";
  if (Has(kOldFsr))
    return "this FSR is too old for d4r; install OptiScaler, and choose FSR in the game's menu";
  return "the game has no upscaler's library; if its menu offers FSR 2 or later, try OptiScaler";
}

}  // namespace d4r::ctl
