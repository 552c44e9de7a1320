#include "daemon/process/live_settings.h"

#include <algorithm>
#include <utility>

#include "daemon/loop/log.h"

namespace d4r {
namespace {

constexpr size_t kMaxLogged = 10;  // of each kind, which is well under the log's limit for a second

void LogSome(const char* kind, const std::vector<std::string>& lines, const char* ending = "") {
  const size_t shown = std::min(lines.size(), kMaxLogged);
  for (size_t i = 0; i < shown; ++i) Log(kind, lines[i], ending);
  if (shown < lines.size()) Log(kind, "and ", lines.size() - shown, " more; see d4rctl settings");
}

void LogRemarks(const Settings& settings) {
  LogSome("warning: ", settings.warnings());
  LogSome("note: ", settings.notes());
}

}  // namespace

LiveSettings::LiveSettings(std::filesystem::path path) : path_(std::move(path)) {
  last_read_ = at_start_ = current_ = Settings::Salvage(path_);
  LogSome("warning: ", current_.errors(), current_.legible() ? "" : "; all that it could turn off is off");
  LogRemarks(current_);
}

bool LiveSettings::Update(Settings read) {
  if (std::exchange(last_read_, read) == read) return false;
  if (!read.errors().empty()) {
    // An error elsewhere in the file must not keep the door open.
    const bool closes = read.legible() && read.Get("Modules") == "off" && current_.Get("Modules") != "off";
    if (closes) current_.TurnOff(*FindSettingKey("Modules"));
    LogSome("warning: ", read.errors(),
            closes ? "; modules are turned off, and the other settings stay" : "; the old settings stay");
    return closes;
  }
  current_ = std::move(read);
  LogRemarks(current_);
  for (const SettingKey& key : SettingKeys()) {
    if (key.effect == SettingKey::Effect::kAtDaemonStart && current_.Get(key.name) != at_start_.Get(key.name))
      Log("warning: the change of ", key.name, " needs a restart of d4rd: systemctl --user restart d4rd");
  }
  Log("reloaded ", path_.string());
  return true;
}

}  // namespace d4r
