#include "daemon/settings/live_settings.h"

#include <algorithm>
#include <utility>

#include "daemon/loop/log.h"

namespace d4r {
namespace {

constexpr size_t kMaxLoggedWarnings = 20;  // well under the log's limit for a second

}  // namespace

LiveSettings::LiveSettings(std::filesystem::path path) : path_(std::move(path)) {
  const absl::StatusOr<Settings> read = Settings::Read(path_);
  last_read_ = read.status();
  if (!read.ok()) Log("warning: ", last_read_.message(), "; the default settings are used");
  at_start_ = current_ = read.value_or(Settings());
  LogWarnings();
}

bool LiveSettings::Update(absl::StatusOr<Settings> read) {
  const bool same_outcome = std::exchange(last_read_, read.status()) == read.status();
  if (!read.ok()) {
    if (!same_outcome) Log("warning: ", last_read_.message(), "; the old settings stay");
    return false;
  }
  if (same_outcome && *read == current_) return false;
  current_ = *std::move(read);
  LogWarnings();
  for (const SettingKey& key : SettingKeys()) {
    if (key.effect == SettingKey::Effect::kAtDaemonStart && current_.Get(key.name) != at_start_.Get(key.name))
      Log("warning: the change of ", key.name, " needs a restart of d4rd: systemctl --user restart d4rd");
  }
  Log("reloaded ", path_.string());
  return true;
}

void LiveSettings::LogWarnings() const {
  const std::vector<std::string>& warnings = current_.warnings();
  const size_t shown = std::min(warnings.size(), kMaxLoggedWarnings);
  for (size_t i = 0; i < shown; ++i) Log("warning: ", warnings[i]);
  if (shown < warnings.size()) Log("warning: and ", warnings.size() - shown, " more; see d4rctl settings");
}

}  // namespace d4r
