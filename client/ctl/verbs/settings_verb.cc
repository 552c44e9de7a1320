// d4rctl settings: checks d4r.ini, and shows what it sets.
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/settings/settings.h"

namespace d4r::ctl {
namespace {

struct EffectNames {
  const char* code;  // released
  const char* words;
};

EffectNames NamesOf(SettingKey::Effect effect) {
  if (effect == SettingKey::Effect::kAtOnce) return {"at_once", "at once"};
  if (effect == SettingKey::Effect::kAtLaunch) return {"at_launch", "at a game's next launch"};
  if (effect == SettingKey::Effect::kNever) return {"never", "no longer acts"};
  return {"after_restart", "after a restart of d4rd"};
}

absl::Status ShowSettings(const Arguments& arguments) {
  std::error_code ignored;
  const std::filesystem::path path = arguments.Has("file")
                                         ? std::filesystem::absolute(arguments.Get("file"), ignored)
                                         : Settings::DefaultPath();
  const bool exists = std::filesystem::exists(path, ignored);
  if (arguments.Has("file") && !exists)
    return clip::Invalid(arguments.Get("file"), ": there is no such file");
  D4R_TRY_ASSIGN(const Settings settings, Settings::Read(path));
  for (const std::string& warning : settings.warnings()) Note("warning: " + warning);

  const std::string game = arguments.Get("game");
  const std::string app_id = arguments.Get("app-id");
  Settings::Values values;
  Settings::Values effects;
  std::vector<std::vector<std::string>> rows;
  for (const SettingKey& key : SettingKeys()) {
    const std::string value = settings.Get(key.name, game, app_id);
    if (!value.empty()) values[key.name] = value;
    effects[key.name] = NamesOf(key.effect).code;
    if (key.effect == SettingKey::Effect::kNever && settings.ByGame(key.name).empty()) continue;
    rows.push_back({absl::StrCat("[", key.section, "]"), key.name, value.empty() ? "auto" : value,
                    NamesOf(key.effect).words});
  }
  const Settings::Values variables = settings.Variables(game, app_id);
  for (const auto& [name, value] : variables)
    rows.push_back({"[Env]", name, value, NamesOf(EffectOfVariable(name)).words});

  if (arguments.Has("json")) {
    PrintJson({{"file", path.string()},
               {"exists", exists},
               {"keys", values},
               {"effects", effects},
               {"variables", variables},
               {"warnings", settings.warnings()},
               {"notes", settings.notes()}});
  } else {
    Print(path.empty() ? "No file is read.\n"
                       : absl::StrCat(path.string(), exists ? "\n" : " does not exist\n"));
    Print(FormatTable(rows, "  "));
  }
  return absl::OkStatus();
}

constexpr Paragraph kSettingsDetails[] = {
    {"The file is $D4R_CONFIG, else d4r/d4r.ini in $XDG_CONFIG_HOME, else in ~/.config. With D4R_NO_CONFIG=1 "
     "none is read."},
    {"The JSON has file, exists, keys, effects (when each key takes effect; never for one that no longer "
     "acts), variables, warnings and notes."}};

}  // namespace

Verb SettingsVerb() {
  return {.name = "settings",
          .operands = nullptr,
          .summary = "Checks d4r.ini, and shows what it sets and when each key takes effect.",
          .options = {{"game", "NAME", "with this program's own sections"},
                      {"app-id", "NUMBER", "and with those of this AppID of Steam's"},
                      {"file", "FILE", "read this one instead"}},
          .run = ShowSettings,
          .details = kSettingsDetails};
}

}  // namespace d4r::ctl
