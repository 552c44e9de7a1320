// d4rctl run: starts a game with our libraries in its way.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/variables.h"
#include "client/ctl/launch/game_folder.h"
#include "client/ctl/launch/launch_log.h"
#include "client/ctl/launch/launch_settings.h"
#include "client/ctl/launch/run_environment.h"
#include "client/ctl/launch/wine_prefix.h"
#include "client/ctl/verbs/verbs.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/launch.h"
#include "proto/sockets.h"

namespace d4r::ctl {
namespace {

// Users put NAME=VALUE before %command%, where a shell would take it but for us.
Variables TakeAssignments(std::vector<std::string>& command) {
  constexpr char kNameLetters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  Variables variables;
  while (!command.empty()) {
    const size_t end = command[0].find_first_not_of(kNameLetters);
    if (end == 0 || end == std::string::npos || command[0][end] != '=') break;
    variables[command[0].substr(0, end)] = command[0].substr(end + 1);
    command.erase(command.begin());
  }
  return variables;
}

void Export(const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

// An option that stands for a variable.
struct Control {
  Option option;
  const char* variable;
  const char* key;  // whose values it takes; null for the engine
};

constexpr Control kControls[] = {
    {{"engine", "NAME", "Q, K, M, E, or off for plain scaling"}, D4R_ENGINE_VARIABLE, nullptr},
    {{"split", "SWITCH", "on: d4r beside plain scaling"}, D4R_SPLIT_VARIABLE, "SplitScreen"},
    {{"label", "SWITCH", "on: the engine, sizes and time in a corner"}, D4R_LABEL_VARIABLE, "Label"},
    {{"sharpness", "NUMBER", "from 0 to 1, in place of the game's"}, D4R_SHARPNESS_VARIABLE, "Sharpness"},
    {{"cuda-bridge", "SWITCH", "on: d4r's libcuda takes the driver's place"}, kBridgeVariable, "CudaBridge"},
    {{"allow-anti-cheat", nullptr, "enter a game that has anti-cheat; you may be banned"},
     kAntiCheatVariable,
     "AllowAntiCheat"}};

// Leaves each variable in its one spelling.
absl::Status ReadControls(const Arguments& arguments, Variables& variables) {
  for (const auto& [option, variable, key] : kControls) {
    const bool is_option = arguments.Has(option.name);
    const std::string text = !is_option     ? Variable(variable)
                             : option.value ? arguments.Get(option.name)
                                            : "on";
    if (text.empty()) continue;
    const auto value = key ? CanonicalValue(*FindSettingKey(key), text) : CanonicalEngine(text);
    if (!value.ok()) {
      return clip::Invalid(is_option ? "--" : "", is_option ? option.name : variable, " ",
                           value.status().message());
    }
    variables[variable] = *value;
  }
  return absl::OkStatus();
}

// It is needed for any setting that only it can serve.
bool WantsBridge() {
  if (const std::string asked = Variable(kBridgeVariable); !asked.empty()) return asked == "on";
  return std::ranges::any_of(
      std::array{"D4R_CUDA_DRIVER", "D4R_ZLUDA_LIBCUDA", "D4R_ZLUDA_DIR", "D4R_NATIVE_DIR",
                 "D4R_ZLUDA_NATIVE_DIR", "D4R_CUDA_CAPTURE_DIR", "D4R_CUDA_REPLAY_DUMP_DIR",
                 "D4R_CUDA_KERNEL_PROFILE"},
      [](const char* name) { return !Variable(name).empty() && Variable(name) != "0"; });
}

void WarnUnlessDaemonRuns(const std::string& sockets, const LaunchLog& log) {
  if (const int fd = d4r_socket_connect(sockets.c_str(), D4R_FRAMES_SOCKET); fd >= 0) {
    close(fd);
  } else {
    log.Warn(absl::StrCat(
        "no d4rd runs in ", sockets,
        "; until one starts, a game gets its own upscaler where it can, and else plain scaling"));
  }
}

void WarnOfProton(const GameSetup& setup, const LaunchLog& log) {
  // GE-Proton's, which it takes as on unless they are empty or 0.
  for (const char* name :
       {"PROTON_FSR3_UPGRADE", "PROTON_FSR4_UPGRADE", "PROTON_FSR4_RDNA3_UPGRADE", "PROTON_FFX3_UPGRADE",
        "PROTON_FFX4_UPGRADE", "PROTON_XESS_UPGRADE", "PROTON_USE_OPTISCALER"}) {
    if (const std::string value = Variable(name); !value.empty() && value != "0")
      log.Warn(absl::StrCat(name, " makes Proton replace the game's upscaler too; unset it"));
  }
  if (setup.with_bridge)
    log.Warn("Proton's own nvcuda.dll comes before d4r's, so the game's CUDA calls miss the bridge");
}

// NVIDIA's NGX loader and CUDA runtime open these by their full paths.
void PreparePrefix(const GameFiles& files, const GameFolder& game, const GameSetup& setup,
                   const LaunchLog& log) {
  const bool wants_core = game.Has(GameFolder::Kind::kDlss) && setup.optiscaler.empty();
  for (const auto& [name, wanted] :
       {std::pair("_nvngx.dll", wants_core),
        std::pair("nvcuda.dll", setup.with_bridge && setup.runner == Runner::kWine)}) {
    if (!wanted) continue;
    if (const absl::Status added = AddPlaceholder(files.placeholder(), name, setup.runner); !added.ok())
      log.Warn(std::string(added.message()));
  }
}

absl::Status Enter(const std::vector<std::string>& command, const GameFolder& game, bool for_real,
                   const LaunchLog& log, Variables& variables) {
  const GameFiles files = GameFiles::Locate();
  const GameSetup setup = {RunnerOf(command), WantsBridge(),
                           absl::AsciiStrToLower(game.optiscaler.stem().string()), log.path()};
  const bool for_windows = setup.runner != Runner::kUnknown;
  D4R_TRY(AddGameVariables(files, setup, variables));
  for (const Finding& finding : files.Missing(for_windows))
    log.Warn(absl::StrCat(finding.summary, "; ", finding.remedy));
  if (setup.runner == Runner::kProton) WarnOfProton(setup, log);
  if (!for_real) return absl::OkStatus();

  for (const auto& [kind, file] : game.upscalers) log.Add(D4R_EVENT_NOTE, "the game has " + file.string());
  log.Add(D4R_EVENT_ADVICE, game.Advice());
  if (for_windows) PreparePrefix(files, game, setup, log);
  WarnUnlessDaemonRuns(variables["D4R_SOCKET_DIR"], log);
  return absl::OkStatus();
}

Json ToJson(const GameFolder& game) {
  Json upscalers = Json::array();
  for (const auto& [kind, file] : game.upscalers)
    upscalers.push_back({{"kind", GameFolder::NameOf(kind)}, {"file", file.string()}});
  return {{"folder", game.path.string()},
          {"upscalers", upscalers},
          {"optiscaler", game.optiscaler.string()},
          {"anti_cheat", game.anti_cheat.string()},
          {"advice", game.Advice()}};
}

// On the standard error, which leaves only variables on the standard output.
void Describe(const GameFolder& game) {
  if (!game.path.empty()) Note("the game is in " + game.path.string());
  for (const auto& [kind, file] : game.upscalers)
    Note(absl::StrCat("it has ", GameFolder::NameOf(kind), ": ", file.string()));
  if (!game.optiscaler.empty()) Note("it has OptiScaler: " + game.optiscaler.string());
  Note(game.Advice());
}

absl::Status RunCommand(const Arguments& arguments) {
  std::vector<std::string> command = arguments.operands;
  Variables variables = TakeAssignments(command);
  if (command.empty()) return clip::Invalid("COMMAND is missing after the variables");
  if (command[0].starts_with("--")) return clip::Invalid(command[0], " must come before the variables");
  Export(variables);
  absl::Status usable = CheckGameVariables();
  for (const auto& [name, value] : LaunchVariables(command)) variables.emplace(name, value);
  Export(variables);
  const bool for_real = !arguments.Has("dry-run");
  const std::string program = ProgramOf(command);
  // The other words may hold a password.
  const LaunchLog log =
      for_real ? LaunchLog::Start(program.substr(program.find_last_of("/\\") + 1)) : LaunchLog();
  usable.Update(ReadControls(arguments, variables));
  if (!usable.ok()) {
    // Under Steam nobody sees the error, so doctor must be able to tell it.
    log.Add(D4R_EVENT_WARNING, absl::StrCat("the game was not started: ", usable.message()));
    return usable;
  }
  Export(variables);

  const GameFolder game = GameFolder::Survey(program);
  const bool enters = game.anti_cheat.empty() || Variable(kAntiCheatVariable) == "on";
  if (enters) {
    D4R_TRY(Enter(command, game, for_real, log, variables));
  } else {
    Note(absl::StrCat("the game has anti-cheat (", game.anti_cheat.string(),
                      "), so it starts without d4r; --allow-anti-cheat insists, at the risk of a ban"));
    log.Add(D4R_EVENT_ANTI_CHEAT, game.anti_cheat.string());
  }

  if (arguments.Has("json")) {
    PrintJson({{"variables", variables}, {"command", command}, {"enters", enters}, {"game", ToJson(game)}});
  } else if (!for_real) {
    for (const auto& [name, value] : variables) Print(FormatTable({{absl::StrCat(name, "=", value)}}));
    (void)std::fflush(stdout);
    if (enters) Describe(game);
  }
  if (!for_real) return absl::OkStatus();

  Export(variables);
  std::vector<char*> argv(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  (void)std::fflush(stdout);
  execvp(argv[0], argv.data());
  const std::string failure = absl::StrCat("cannot run ", command[0], ": ", std::strerror(errno));
  log.Add(D4R_EVENT_WARNING, failure);
  return absl::NotFoundError(failure);
}

constexpr Paragraph kRunDetails[] = {
    {"NAME=VALUE before the command sets a variable for it. All words after the command's first are its own. "
     "An option wins over a variable, and that over d4r.ini. --dry-run starts no log."},
    {"The JSON has variables, command, enters, and game with its folder, upscalers (each a kind and a file), "
     "optiscaler, anti_cheat and advice."}};

}  // namespace

Verb RunVerb() {
  std::vector<Option> options = {
      {"dry-run", nullptr, "print the variables and the game's upscalers, and run nothing"}};
  for (const Control& control : kControls) options.push_back(control.option);
  return {.name = "run",
          .operands = "COMMAND...",
          .summary = "Runs a game with d4r as its upscaler. In Steam: d4rctl run %command%",
          .options = options,
          .run = RunCommand,
          .details = kRunDetails,
          .takes_command = true};
}

}  // namespace d4r::ctl
