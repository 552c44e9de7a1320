#include "client/ctl/launch/run_environment.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/launch/game_folder.h"
#include "proto/clip/errors.h"
#include "proto/launch.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

// Puts `entry` first, and only there, in a list that the user may have begun.
void Prepend(Variables& variables, const char* name, const std::string& entry, char separator = ':') {
  const std::string before = variables.contains(name) ? variables[name] : Variable(name);
  std::string list = entry;
  for (const absl::string_view old : absl::StrSplit(before, separator)) {
    if (old != entry && !before.empty()) absl::StrAppend(&list, std::string(1, separator), old);
  }
  variables[name] = list;
}

absl::Status CheckListable(const fs::path& folder) {
  if (folder.string().find_first_of(":;") == std::string::npos) return absl::OkStatus();
  return clip::Invalid(folder.string(), ": a search path cannot hold a name with : or ; in it");
}

// Steam's container shares only what exists at the launch, and the daemon may come later.
absl::StatusOr<fs::path> MakeSocketDir() {
  D4R_TRY_ASSIGN(const std::string name, DefaultSocketDir());
  std::error_code error;
  fs::path folder = fs::absolute(name, error).lexically_normal();
  if (!folder.has_filename()) folder = folder.parent_path();
  D4R_TRY(CheckListable(folder));
  fs::create_directories(folder.parent_path(), error);
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    Note(absl::StrCat("warning: cannot make ", folder.string(), ": ", std::strerror(errno)));
  }
  return folder;
}

// Steam's container takes layers from the host's data folders, and hides them in its own.
void AddLayer(const fs::path& share, Variables& variables) {
  variables["D4R_LAYER"] = "1";
  std::string folders = Variable("XDG_DATA_DIRS");
  if (folders.empty()) folders = "/usr/local/share:/usr/share";
  std::vector<std::string> searched = absl::StrSplit(folders, ':');
  const std::string home = Variable("XDG_DATA_HOME");
  searched.push_back(home.empty() ? Variable("HOME") + "/.local/share" : home);
  std::error_code ignored;
  const std::string installed =
      fs::canonical(searched.back() + "/vulkan/implicit_layer.d/d4r_layer.json", ignored);
  if (installed.starts_with(share.string() + "/")) return;
  // To move a folder that is searched already would change which drivers and other layers win.
  if (std::ranges::any_of(searched, [&](const auto& one) { return fs::equivalent(one, share, ignored); }))
    return;
  variables["XDG_DATA_DIRS"] = absl::StrCat(share.string(), ":", folders);
  if (installed.empty()) return;
  // Of two layers with one name, older loaders take the last and newer ones the first, so ours must also be
  // found before the home folder's. Loaders pass over a folder that is spelled as an earlier one.
  if (Variable("XDG_CONFIG_DIRS").empty()) variables["XDG_CONFIG_DIRS"] = "/etc/xdg";
  Prepend(variables, "XDG_CONFIG_DIRS", share / ".");
}

// Wine goes on to the game's own DLL, n, only if it finds none of ours. One that it cannot load would stop
// the game. The user's entries come later, and win.
void AddOverrides(GameFiles::DllNames dlls, const GameSetup& setup, Variables& variables) {
  // Wine would pass OptiScaler over for its own DLL of that name. Our nvcuda.dll is then only for a prefix
  // that has none.
  std::vector<std::string> native_first;
  if (!setup.optiscaler.empty()) native_first.push_back(setup.optiscaler);
  if (!setup.with_bridge && std::erase(dlls.usable, "nvcuda") > 0) native_first.emplace_back("nvcuda");
  std::erase(dlls.usable, setup.optiscaler);
  for (const auto& [names, order] :
       {std::pair(native_first, "=n,b"), std::pair(dlls.damaged, "=n"), std::pair(dlls.usable, "=b,n")}) {
    if (!names.empty()) Prepend(variables, "WINEDLLOVERRIDES", absl::StrJoin(names, ",") + order, ';');
  }
}

// `seen` is the installation under the name that the game has for it.
void AddSearchPaths(const GameFiles& seen, bool has_dlls, const GameSetup& setup, Variables& variables) {
  // Our DLLs find their libraries themselves. Steam's container takes any libcuda on this path for the
  // driver's.
  if (setup.runner == Runner::kUnknown)
    Prepend(variables, "LD_LIBRARY_PATH", setup.with_bridge ? seen.libraries() : seen.upscalers());
  if (!has_dlls) return;
  // WINEPATH serves a DLL that the prefix lacks. WINEDLLPATH puts ours in place of one that exists.
  Prepend(variables, "WINEPATH", "Z:" + absl::StrReplaceAll(seen.wine().string(), {{"/", "\\"}}), ';');
  Prepend(variables, "WINEDLLPATH", seen.wine());
  if (setup.runner == Runner::kProton) Prepend(variables, "PYTHONPATH", seen.proton_hook());
}

}  // namespace

Runner RunnerOf(const std::vector<std::string>& command) {
  std::string previous;
  for (const fs::path word : command) {
    const std::string name = word.filename();
    if (name == "umu-run" || name == "umu_run.py") return Runner::kProton;
    if (previous == "proton" && (word == "waitforexitandrun" || word == "run" || word == "runinprefix"))
      return Runner::kProton;
    if (name == "wine" || name == "wine64") return Runner::kWine;
    previous = name;
  }
  return std::ranges::any_of(command, IsWindowsProgram) ? Runner::kWine : Runner::kUnknown;
}

absl::Status AddGameVariables(const GameFiles& files, const GameSetup& setup, Variables& variables) {
  D4R_TRY(CheckListable(files.prefix));
  D4R_TRY_ASSIGN(const fs::path sockets, MakeSocketDir());
  variables["D4R_SOCKET_DIR"] = sockets;
  if (!setup.log.empty()) {
    variables[D4R_LOG_VARIABLE] = setup.log;
    if (CheckListable(setup.log).ok()) Prepend(variables, "PRESSURE_VESSEL_FILESYSTEMS_RW", setup.log);
  }
  // Reading is enough to connect, and a writer could pose as the daemon.
  Prepend(variables, "PRESSURE_VESSEL_FILESYSTEMS_RO", sockets);
  AddLayer(files.share(), variables);

  const GameFiles::DllNames dlls = files.Dlls();
  AddOverrides(dlls, setup, variables);
  // Steam's container has its own /usr, and the host's under /run/host.
  if (files.lib().string().starts_with("/usr/")) {
    AddSearchPaths({"/run/host" / files.prefix.relative_path()}, !dlls.usable.empty(), setup, variables);
  } else {
    Prepend(variables, "PRESSURE_VESSEL_FILESYSTEMS_RO", files.lib());
  }
  AddSearchPaths(files, !dlls.usable.empty(), setup, variables);
  return absl::OkStatus();
}

}  // namespace d4r::ctl
