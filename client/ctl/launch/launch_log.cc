#include "client/ctl/launch/launch_log.h"

#include <algorithm>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/launch/flatpak.h"
#include "proto/clip/text.h"
#include "proto/files/files.h"
#include "proto/launch.h"
#include "proto/log_file.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeptLogs = 10;
constexpr size_t kMaxTextBytes = 1024;
constexpr size_t kShownTexts = 3;  // of one event

fs::path LogFolder() {
  fs::path state = Variable("XDG_STATE_HOME");
  if (!state.is_absolute()) state = fs::path(Variable("HOME")) / ".local/state";
  return state.is_absolute() ? state / "d4r/launches" : fs::path();
}

// The newest last.
std::vector<fs::path> LogsIn(const fs::path& folder) {
  std::vector<fs::path> logs;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".log") logs.push_back(entry->path());
  }
  std::ranges::sort(logs);
  return logs;
}

// Its sandbox has a home folder of its own. A link there could lead to a private file, and so into a report.
std::vector<fs::path> LogsOfFlatpakSteam() {
  std::error_code error;
  const fs::path home = fs::canonical(fs::path(Variable("HOME")) / ".var/app" / kFlatpakSteam, error);
  if (error) return {};
  std::vector<fs::path> logs = LogsIn(home / ".local/state/d4r/launches");
  std::erase_if(logs, [&](const fs::path& log) {
    return fs::canonical(log, error) != log || !fs::is_regular_file(log, error);
  });
  return logs;
}

std::string LineOf(absl::string_view event, absl::string_view text) {
  const std::string line = absl::StrReplaceAll(clip::Printable(text.substr(0, kMaxTextBytes)), {{"\n", " "}});
  return absl::StrCat(absl::ToUnixSeconds(absl::Now()), " ", event, " ", line, "\n");
}

struct Meaning {
  const char* event;
  Level level;
  const char* code;
  const char* lead;  // before the event's text
  const char* remedy = "";
};

constexpr char kPlainly[] = "frames were scaled plainly: ";
constexpr Meaning kMeanings[] = {
    {D4R_EVENT_ANTI_CHEAT, Level::kWarning, "launch_anti_cheat", "d4r stayed out, since the game has ",
     "play it without d4r; `d4rctl run --allow-anti-cheat` insists, at the risk of a ban"},
    {D4R_EVENT_WARNING, Level::kWarning, "launch_warning", "", "put that right, and start the game again"},
    {D4R_EVENT_LAYER, Level::kOk, "launch_layer", "the layer was loaded by "},
    {D4R_EVENT_ADAPTER, Level::kOk, "launch_adapter", "the game called d4r as "},
    {D4R_EVENT_UPSCALED, Level::kOk, "launch_upscaled", "frames were upscaled by engine "},
    {D4R_EVENT_OWN, Level::kWarning, "launch_own_upscaler",
     "the game got its own upscaler: ", "remove that cause, then switch the upscaler off and on in the game"},
    {D4R_EVENT_NO_DAEMON, Level::kWarning, "launch_no_daemon", kPlainly,
     "keep d4rd running; a container must share its socket folder"},
    {D4R_EVENT_LATE, Level::kWarning, "launch_late", kPlainly,
     "if it is frequent, lower the resolution or raise FrameTimeoutMs in d4r.ini"},
    {D4R_EVENT_OFF, Level::kWarning, "launch_engine_off", kPlainly,
     "run `d4rctl engine use auto`, and take `--engine off` out of the launch option"},
    {D4R_EVENT_PLAIN, Level::kWarning, "launch_plain", kPlainly,
     "docs/adapters.md lists the causes; attach `d4rctl report` to a bug"},
    {D4R_EVENT_HOST_COPY, Level::kWarning, "launch_host_copy", "frames were copied through the host: ",
     "that works, but slowly; run the game and d4rd on one GPU, with VramInterop on"},
};

struct Events {
  // By event, each text once, the latest last.
  std::map<std::string, std::vector<std::string>> texts;
  int64_t start = 0;

  bool Has(const char* event) const { return texts.contains(event); }
  std::string Last(const char* event, const char* otherwise) const {
    return Has(event) ? texts.at(event).back() : otherwise;
  }
};

Events Parse(const std::string& log) {
  Events events;
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(' ', 2));
    int64_t seconds = 0;
    if (parts.size() < 3 || !absl::SimpleAtoi(parts[0], &seconds)) continue;
    if (parts[1] == D4R_EVENT_LAUNCH) events.start = seconds;
    std::erase(events.texts[parts[1]], parts[2]);
    events.texts[parts[1]].push_back(parts[2]);
  }
  return events;
}

// The first step that the game did not take.
void AddWhatIsMissing(const Events& events, std::vector<Finding>& findings) {
  const auto has = [&](const char* event) { return events.Has(event); };
  if (has(D4R_EVENT_ANTI_CHEAT) || has(D4R_EVENT_UPSCALED)) return;
  if (!has(D4R_EVENT_LAYER)) {
    findings.push_back({Level::kWarning, "launch_no_layer", "no program of the game loaded the layer",
                        "the game must be 64-bit, and draw with Vulkan, DXVK or vkd3d; unset D4R_NO_LAYER "
                        "and PRESSURE_VESSEL_IMPORT_VULKAN_LAYERS"});
  }
  if (!has(D4R_EVENT_ADAPTER)) {
    findings.push_back({Level::kWarning, "launch_no_adapter", "the game called none of d4r's upscalers",
                        events.Last(D4R_EVENT_ADVICE, "choose FSR, XeSS or DLSS in the game's menu")});
  } else if (std::ranges::none_of(std::array{D4R_EVENT_OWN, D4R_EVENT_NO_DAEMON, D4R_EVENT_LATE,
                                             D4R_EVENT_OFF, D4R_EVENT_PLAIN},
                                  has)) {
    findings.push_back({Level::kWarning, "launch_no_frames",
                        "no frame came; the last note is: " + events.Last(D4R_EVENT_NOTE, "none"),
                        "if the game was past its menus, attach `d4rctl report` to a bug"});
  }
}

}  // namespace

LaunchLog LaunchLog::Start(const std::string& program) {
  const fs::path folder = LogFolder();
  if (folder.empty()) return {};
  LaunchLog log;
  log.path_ = folder / absl::FormatTime("%Y%m%d-%H%M%E6S.log", absl::Now(), absl::UTCTimeZone());
  if (const absl::Status made = WritePrivateFile(log.path_, LineOf(D4R_EVENT_LAUNCH, program)); !made.ok()) {
    Note(absl::StrCat("warning: this launch has no log: ", made.message()));
    return {};
  }
  std::error_code ignored;
  std::vector<fs::path> others = LogsIn(folder);
  std::erase(others, log.path_);
  for (size_t i = 0; i + kKeptLogs <= others.size(); ++i) fs::remove(others[i], ignored);
  return log;
}

void LaunchLog::Add(absl::string_view event, absl::string_view text) const {
  // A log grows in place, since the game's libraries append to it too.
  const std::string line = LineOf(event, text);
  if (!path_.empty()) d4r_append_to_log_file(path_.c_str(), line.data(), line.size());
}

void LaunchLog::Warn(const std::string& text) const {
  Note("warning: " + text);
  Add(D4R_EVENT_WARNING, text);
}

std::vector<fs::path> LaunchLogs() {
  std::vector<fs::path> logs = LogsIn(LogFolder());
  // Inside that sandbox, these are the same logs.
  std::error_code ignored;
  for (const fs::path& log : LogsOfFlatpakSteam()) {
    if (!fs::exists(LogFolder() / log.filename(), ignored)) logs.push_back(log);
  }
  std::ranges::sort(logs, {}, &fs::path::filename);
  if (logs.size() > kKeptLogs) logs.erase(logs.begin(), logs.end() - kKeptLogs);
  return logs;
}

std::vector<Finding> DiagnoseLaunch(const fs::path& log) {
  const absl::StatusOr<std::string> text = ReadFile(log, uint64_t{2} * D4R_LOG_FILE_BYTES);
  if (!text.ok())
    return {{Level::kWarning, "launch_unreadable", std::string(text.status().message()), "delete that file"}};
  const Events events = Parse(*text);
  const std::string when =
      absl::FormatTime("%Y-%m-%d %H:%M", absl::FromUnixSeconds(events.start), absl::LocalTimeZone());
  std::vector<Finding> findings = {
      {Level::kOk, "launch",
       absl::StrCat("the last launch was ", events.Last(D4R_EVENT_LAUNCH, "unknown"), ", at ", when,
                    "; its log is ", log.string())}};
  for (const Meaning& meaning : kMeanings) {
    if (!events.Has(meaning.event)) continue;
    const std::vector<std::string>& texts = events.texts.at(meaning.event);
    for (size_t i = texts.size() - std::min(texts.size(), kShownTexts); i < texts.size(); ++i) {
      findings.push_back({meaning.level, meaning.code,
                          absl::StrCat("in that launch, ", meaning.lead, texts[i]), meaning.remedy});
    }
  }
  AddWhatIsMissing(events, findings);
  if (text->size() >= D4R_LOG_FILE_BYTES) {
    findings.push_back({Level::kWarning, "launch_log_full", "the log filled up, and lacks what came later",
                        "read it to see what repeats"});
  }
  return findings;
}

}  // namespace d4r::ctl
