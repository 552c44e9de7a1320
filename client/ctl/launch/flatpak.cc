#include "client/ctl/launch/flatpak.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/ctl/cli/program_output.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/launch/game_files.h"
#include "proto/settings/keys.h"
#include "proto/settings/settings.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

enum class Access { kHidden, kRead, kWrite };

// Flatpak's own answer, with every override. Nothing without Flatpak or its Steam.
std::optional<Access> AccessTo(const fs::path& path) {
  const std::string question = "--file-access=" + path.string();
  const std::string answer = OutputOf({"flatpak", "info", question.c_str(), kFlatpakSteam});
  if (answer == "hidden\n") return Access::kHidden;
  if (answer == "read-only\n") return Access::kRead;
  if (answer == "read-write\n") return Access::kWrite;
  return std::nullopt;
}

// For a shell.
std::string Quoted(const std::string& word) {
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

std::string Override(const std::vector<std::string>& options) {
  return absl::StrCat("run `flatpak override --user ", absl::StrJoin(options, " "), " ", kFlatpakSteam,
                      "`, and restart Steam");
}

std::string ReadOnly(const std::string& place) { return Quoted("--filesystem=" + place + ":ro"); }

}  // namespace

std::vector<Finding> DiagnoseFlatpak(const fs::path& socket_dir) {
  const GameFiles files = GameFiles::Locate();
  const std::optional<Access> to_programs = AccessTo(files.prefix / "bin");
  if (!to_programs) return {};

  std::vector<Finding> findings;
  std::vector<std::string> hidden, grants;
  const auto lacks = [&](const char* what, const std::string& place) {
    hidden.emplace_back(what);
    grants.push_back(ReadOnly(place));
  };
  std::error_code ignored;
  if (!fs::exists(files.bundled(), ignored)) {
    findings.push_back({Level::kWarning, "flatpak_needs_tarball",
                        "Flatpak's Steam cannot run this d4rctl, which needs this system's libraries",
                        "to use d4r there, install the tarball"});
  } else if (to_programs == Access::kHidden || AccessTo(files.lib()) == Access::kHidden ||
             AccessTo(files.share()) == Access::kHidden) {
    lacks("d4rctl and the layer", files.prefix);
  }

  // Flatpak calls a folder hidden while it does not exist.
  const fs::path sockets = fs::canonical(socket_dir, ignored);
  if (!sockets.empty()) {
    const bool is_default = fs::equivalent(sockets, fs::path(Variable("XDG_RUNTIME_DIR")) / "d4r", ignored);
    const std::string place = is_default ? "xdg-run/d4r" : sockets.string();
    const std::optional<Access> to_sockets = AccessTo(sockets);
    if (to_sockets == Access::kHidden) lacks("the sockets", place);
    if (const fs::path above = sockets.parent_path(); AccessTo(above) != Access::kHidden) {
      findings.push_back(
          {Level::kWarning, "flatpak_overshared",
           absl::StrCat("Flatpak's Steam sees ", above.string(), ", so its games can load code into d4rd"),
           Override({Quoted("--nofilesystem=" + above.string()), ReadOnly(place)})});
    } else if (to_sockets == Access::kWrite) {
      findings.push_back(
          {Level::kWarning, "flatpak_overshared",
           absl::StrCat("Flatpak's Steam may write to ", sockets.string(), ", so its games can pose as d4rd"),
           Override({ReadOnly(place)})});
    }
  }

  if (const fs::path settings = Settings::DefaultPath();
      fs::exists(settings, ignored) && AccessTo(settings) == Access::kHidden) {
    lacks("d4r.ini", Variable("D4R_CONFIG").empty() ? "xdg-config/d4r" : settings.string());
  }

  if (!hidden.empty() && fs::exists(files.bundled(), ignored)) {
    findings.push_back({Level::kWarning, "flatpak_hidden",
                        "Flatpak's Steam cannot see " + absl::StrJoin(hidden, ", nor "), Override(grants)});
  }
  if (findings.empty() && !sockets.empty())
    findings.push_back({Level::kOk, "flatpak", "Flatpak's Steam may read d4rctl, the layer and the sockets"});
  return findings;
}

}  // namespace d4r::ctl
