#include "client/ctl/daemon/variables.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "client/ctl/daemon/control.h"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "proto/daemon_variables.h"
#include "proto/launch.h"
#include "proto/settings/keys.h"

namespace d4r::ctl {
namespace {

using enum SettingKey::Effect;
using enum SettingKey::Kind;

constexpr char kDataDir[] = "D4R_DATA_DIR";
constexpr char kGpu[] = "D4R_GPU";

// Each key is named after a variable that d4r's libraries read inside a game.
constexpr SettingKey kGameVariables[] = {
    {"", "D4R_DLSS_PRESET", kAtLaunch, kModel},
    {"", "D4R_FRAME_TIMEOUT_MS", kAtLaunch, kNumber, "", 1, 600'000},
    {"", "D4R_NGX_FRAME", kAtLaunch, kChoice, "same"},
    {"", "D4R_NGX_MEMORY", kAtLaunch, kChoice, "host"},
    {"", "D4R_NGX_STATES", kAtLaunch, kChoice, "standard, unreal"},
    {"", "D4R_SHIM_SPLIT_FRAME", kAtLaunch, kChoice, "1, true, yes, on"},
    {"", "D4R_SHIM_VRAM_INTEROP", kAtLaunch, kSwitch},
    {"", "D4R_CUDA_HOST_COPY", kAtLaunch, kSwitch},
    {"", "D4R_CUDA_KERNEL_PROFILE", kAtLaunch, kSwitch},
    {"", "D4R_CUDA_KERNEL_PROFILE_LIMIT", kAtLaunch, kNumber, "", 0, INT32_MAX},
    {"", "D4R_CUDA_KERNEL_PROFILE_SKIP", kAtLaunch, kNumber, "", 0, INT32_MAX},
    {"", "D4R_CUDA_REPLAY_DUMP_LIMIT", kAtLaunch, kNumber, "", 0, INT32_MAX},
    {"", "D4R_CUDA_REPLAY_DUMP_SKIP", kAtLaunch, kNumber, "", 0, INT32_MAX},
    {"", "D4R_CUDA_VERBOSE", kAtLaunch, kSwitch},
    {"", "D4R_PREFER_ACCURACY", kAtLaunch, kSwitch},
    {"", "D4R_ZLUDA_WMMA_FP8_NATIVE", kAtLaunch, kSwitch}};

// Of those for which the status gives the outcome.
std::string UnmetChoice(const v1::GetStatusReply& status, bool wants_gpu) {
  std::error_code ignored;
  if (const std::string folder = Variable(kDataDir);
      !folder.empty() && !std::filesystem::equivalent(folder, status.data_dir(), ignored)) {
    return kDataDir;
  }
  // An address may leave out its domain.
  const bool on_that_gpu = absl::EndsWithIgnoreCase(status.device().pci_address(), Variable(kGpu));
  return wants_gpu && !on_that_gpu ? kGpu : "";
}

}  // namespace

std::string UnmetVariable(const v1::GetStatusReply& status, bool wants_gpu) {
  for (const char* name : kDaemonVariables) {
    const std::string value = Variable(name);
    if (!value.empty() && std::ranges::count(status.variables(), absl::StrCat(name, "=", value)) == 0)
      return name;
  }
  return UnmetChoice(status, wants_gpu);
}

absl::Status RefuseGameVariables() {
  for (const char* name :
       {D4R_ENGINE_VARIABLE, D4R_SPLIT_VARIABLE, D4R_LABEL_VARIABLE, D4R_SHARPNESS_VARIABLE}) {
    if (!Variable(name).empty())
      return clip::Invalid(name,
                           " is for games, and cannot act on frames that are scored or timed; unset it");
  }
  return absl::OkStatus();
}

absl::Status CheckGameVariables() {
  for (const SettingKey& key : kGameVariables) {
    const absl::Status status = CanonicalValue(key, Variable(key.name)).status();
    if (!status.ok()) return clip::Invalid(key.name, " ", status.message());
  }
  if (Variable(kDataDir).empty() && Variable(kGpu).empty()) return absl::OkStatus();
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  v1::GetStatusReply status;
  const std::string unmet = GetStatus(socket_dir, status).ok() ? UnmetChoice(status, /*wants_gpu=*/true) : "";
  if (unmet.empty()) return absl::OkStatus();
  return clip::Invalid(
      unmet, " is for d4rd, and does not hold in the one that runs; unset it, or start d4rd with it");
}

}  // namespace d4r::ctl
