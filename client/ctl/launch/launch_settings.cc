#include "client/ctl/launch/launch_settings.h"

#include <algorithm>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "client/ctl/cli/console.h"
#include "proto/launch.h"

namespace d4r::ctl {
namespace {

Settings ReadAndRemark() {
  Settings settings = Settings::Salvage(Settings::DefaultPath());
  for (const std::string& error : settings.errors())
    Note(absl::StrCat("warning: ", error, settings.legible() ? "" : "; all that it could turn off is off"));
  for (const std::string& warning : settings.warnings()) Note("warning: " + warning);
  for (const std::string& note : settings.notes()) Note(note);
  return settings;
}

// One of upstream's switches that only this wrapper knows: on, off or empty.
std::string UpstreamSwitch(const char* name, const Settings::Values& variables) {
  std::string text = Variable(name);
  if (text.empty() && variables.contains(name)) text = variables.at(name);
  const auto value = CanonicalValue({.kind = SettingKey::Kind::kSwitch}, text);
  if (!value.ok()) Note(absl::StrCat("warning: ", name, " ", value.status().message(), "; it is ignored"));
  return value.value_or("");
}

std::string NativeKernelDir(absl::FunctionRef<std::string(const std::string&)> get) {
  const std::string mode = get("NativeKernels");
  if (mode.empty() || mode == "off") return "";
  const std::string key = mode == "fast" ? "NativeKernelDirFast" : "NativeKernelDirExact";
  std::string folder = get(key);
  if (folder.empty()) Note(absl::StrCat("warning: NativeKernels = ", mode, " needs ", key, " in [Paths]"));
  return folder;
}

}  // namespace

Settings::Values LaunchVariables(const std::vector<std::string>& command) {
  const Settings settings = ReadAndRemark();
  const auto named = std::find_if(command.rbegin(), command.rend(),
                                  [&](const auto& word) { return settings.HasGame(word); });
  const std::string game = named == command.rend() ? "" : *named;
  const std::string app_id = Variable(D4R_APP_ID_VARIABLE);
  const auto get = [&](const std::string& key) { return settings.Get(key, game, app_id); };
  Settings::Values variables = settings.Variables(game, app_id);
  const auto offer = [&](const char* name, const std::string& value) {
    if (!value.empty()) variables.emplace(name, value);
  };

  const std::string interop = UpstreamSwitch("D4R_SHIM_VRAM_INTEROP", variables);
  if ((interop.empty() ? get("VramInterop") : interop) == "off") {
    offer("D4R_NGX_MEMORY", "host");
    offer("D4R_CUDA_HOST_COPY", "1");
  }
  offer("D4R_FRAME_TIMEOUT_MS", get("FrameTimeoutMs"));
  offer("D4R_ZLUDA_NATIVE_DIR", NativeKernelDir(get));
  offer("D4R_PREFER_ACCURACY", get("PreferAccuracy"));
  offer("D4R_ZLUDA_WMMA_FP8_NATIVE", get("NativeFp8"));
  offer("D4R_ZLUDA_DIR", get("ZludaDir"));
  offer(kBridgeVariable, get("CudaBridge"));
  offer(kAntiCheatVariable, get("AllowAntiCheat"));
  std::erase_if(variables, [](const auto& variable) { return !Variable(variable.first.c_str()).empty(); });
  return variables;
}

}  // namespace d4r::ctl
