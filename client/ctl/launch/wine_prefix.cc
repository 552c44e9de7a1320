#include "client/ctl/launch/wine_prefix.h"

#include "proto/clip/errors.h"
#include "proto/files/files.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

fs::path PrefixOf(Runner runner) {
  if (const fs::path data = Variable("STEAM_COMPAT_DATA_PATH"); runner == Runner::kProton && !data.empty())
    return data / "pfx";
  if (fs::path chosen = Variable("WINEPREFIX"); !chosen.empty()) return chosen;
  return runner == Runner::kWine ? fs::path(Variable("HOME")) / ".wine" : fs::path();
}

}  // namespace

absl::Status AddPlaceholder(const fs::path& placeholder, const char* name, Runner runner) {
  const fs::path file = PrefixOf(runner) / "drive_c/windows/system32" / name;
  std::error_code error;
  if (file.is_relative() || !fs::is_directory(file.parent_path(), error) ||
      fs::exists(fs::symlink_status(file, error))) {
    return absl::OkStatus();
  }
  D4R_TRY_ASSIGN(const std::string bytes, ReadFile(placeholder, UINT64_MAX));
  return WriteFile(file, bytes);
}

}  // namespace d4r::ctl
