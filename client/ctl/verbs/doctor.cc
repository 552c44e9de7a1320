// d4rctl doctor: looks for what keeps games from neural frames, and gives each remedy.
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/daemon/private_daemon.h"
#include "client/ctl/findings/findings.h"
#include "client/ctl/launch/flatpak.h"
#include "client/ctl/launch/game_files.h"
#include "client/ctl/launch/launch_log.h"
#include "client/ctl/verbs/verbs.h"
#include "d4r.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "proto/protocol.h"
#include "proto/settings/settings.h"

namespace d4r::ctl {
namespace {

namespace fs = std::filesystem;

using Findings = std::vector<Finding>;

// Why no file can be made in `folder`, which need not exist yet; empty if one can.
std::string WhyNotWritable(const fs::path& folder) {
  std::error_code ignored;
  fs::path nearest = fs::absolute(folder, ignored);
  while (!fs::exists(nearest, ignored) && nearest.has_relative_path()) nearest = nearest.parent_path();
  if (!fs::is_directory(nearest, ignored)) return nearest.string() + " is not a folder";
  if (access(nearest.c_str(), W_OK | X_OK) != 0) return nearest.string() + ": " + std::strerror(errno);
  struct statvfs disk = {};
  const bool full = statvfs(nearest.c_str(), &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0;
  return full ? "the disk of " + nearest.string() + " is full" : "";
}

void CheckGameFiles(Findings& findings) {
  const GameFiles files = GameFiles::Locate();
  const Findings missing = files.Missing(/*for_windows_too=*/true);
  findings.insert(findings.end(), missing.begin(), missing.end());
  if (missing.empty()) {
    findings.push_back(
        {Level::kOk, "game_libraries",
         "the layer, and libraries for Linux and Windows games, are in " + files.libraries().string()});
  }
}

void CheckSettings(Findings& findings) {
  const absl::StatusOr<Settings> settings = Settings::Read(Settings::DefaultPath());
  constexpr char kRemedy[] = "correct that place; `d4rctl settings` shows what the file sets";
  if (!settings.ok()) {
    findings.push_back(
        {Level::kFault, "settings_invalid", std::string(settings.status().message()), kRemedy});
    return;
  }
  for (const std::string& warning : settings->warnings())
    findings.push_back({Level::kWarning, "settings_doubtful", warning, kRemedy});
}

void CheckCache(Findings& findings) {
  fs::path home = Variable("XDG_CACHE_HOME");
  if (!home.is_absolute()) home = Variable("HOME") + "/.cache";
  if (const std::string why = WhyNotWritable(home / "d4r"); !why.empty()) {
    findings.push_back({Level::kWarning, "cache_unwritable",
                        "verdicts cannot be kept, so each start repeats the self-test: " + why,
                        "free that place, or set XDG_CACHE_HOME to another"});
  }
}

Finding ExplainSilence(const std::string& socket_dir, const absl::Status& status) {
  struct stat folder = {};
  const bool foreign = stat(socket_dir.c_str(), &folder) == 0 && folder.st_uid != geteuid();
  const std::string why =
      foreign ? absl::StrCat(socket_dir, " belongs to user ", folder.st_uid) : WhyNotWritable(socket_dir);
  if (!why.empty()) {
    return {Level::kFault, "socket_dir_unusable", "no daemon can listen: " + why,
            "set D4R_SOCKET_DIR to a folder of your own, for d4rd and games alike; do not use sudo"};
  }
  if (!absl::IsNotFound(status)) {
    return {Level::kFault, "daemon_silent", std::string(status.message()),
            "if it has just started, let its self-test end; otherwise restart d4rd"};
  }
  return {Level::kFault, "daemon_absent", "no daemon listens in " + socket_dir,
          "start d4rd (once installed: `systemctl --user enable --now d4rd.socket`), or set D4R_SOCKET_DIR "
          "to its folder. A game's container must share that folder: in "
          "Steam, set the launch option `d4rctl run %command%`"};
}

void CheckVersion(const v1::Version& daemon, Findings& findings) {
  const bool too_old = daemon.protocol() < D4R_OLDEST_PROTOCOL;
  const std::string both = absl::StrCat("d4rd is ", daemon.release(), " and libd4r is ", d4r_version());
  if (too_old || daemon.oldest_protocol() > D4R_PROTOCOL) {
    findings.push_back({Level::kFault, "versions_incompatible", both + "; they share no protocol",
                        too_old ? "update and restart d4rd" : "update libd4r and d4rctl"});
  } else if (daemon.release() != d4r_version()) {
    findings.push_back({Level::kWarning, "versions_differ", both, "restart d4rd after an update"});
  }
}

void CheckDevice(const v1::GetStatusReply& status, bool is_users, Findings& findings) {
  const v1::Device& device = status.device();
  if (device.is_gpu()) {
    const char* at = device.pci_address().empty() ? "" : " at ";
    findings.push_back({Level::kOk, "gpu",
                        absl::StrCat(device.name(), " (", device.target(), ")", at, device.pci_address(),
                                     " runs on ", device.backend())});
  }
  for (Finding& finding : DiagnoseGpus(status)) {
    // It looks for GPUs only when it starts.
    if (is_users && !absl::StrContains(finding.remedy, "restart")) finding.remedy += ". Then restart d4rd";
    findings.push_back(finding);
  }
  if (std::ranges::any_of(status.withheld(), &v1::WithheldEngine::no_kernels))
    findings.push_back({Level::kOk, "engine_q_alone", "this back end serves engine Q, and no other"});
  for (const v1::WithheldEngine& engine : status.withheld()) {
    if (engine.no_kernels()) continue;
    findings.push_back(
        {Level::kWarning, "engine_withheld",
         absl::StrCat("engine ", engine.name(), " is withheld: ", engine.reason()),
         "run `d4rctl selftest` and restart d4rd; if it still fails, attach the report to a bug"});
  }
}

void CheckClient(const v1::ClientStatus& client, Findings& findings) {
  const std::string who = absl::StrCat("client ", client.id(), " (", client.name(), ")");
  findings.push_back({Level::kOk, "client", who + " is connected"});
  if (client.display().plain()) {
    findings.push_back({Level::kWarning, "engine_off", who + " is scaled plainly, since the engine is off",
                        "run `d4rctl engine use auto`, and take `--engine off` out of the launch option"});
  }
  if (!client.gpu_warning().empty()) {
    findings.push_back({Level::kWarning, "client_on_other_gpu", absl::StrCat(who, ": ", client.gpu_warning()),
                        absl::StrCat("restart d4rd with `--gpu ", client.pci_address(),
                                     "`, or run the game on the daemon's GPU")});
  }
  for (const v1::ViewStatus& view : client.views()) {
    const std::string which = absl::StrCat("view ", view.id(), " of ", who);
    if (view.failed_frames() > 0) {
      findings.push_back(
          {view.frames() == 0 ? Level::kFault : Level::kWarning, "frames_failed",
           absl::StrCat(which, ": ", view.failed_frames(), " of ", view.failed_frames() + view.frames(),
                        " frames failed: ", view.last_error()),
           "if `d4rctl top` shows the count rising, try another engine, and report the error"});
    }
    if (view.fallback_frames() > 0) {
      findings.push_back({Level::kWarning, "frames_fell_back",
                          absl::StrCat(which, ": ", view.fallback_frames(),
                                       " frames were scaled plainly while d4rd was absent or late"),
                          "if `d4rctl top` shows the count rising, lower the resolution or raise "
                          "D4R_FRAME_TIMEOUT_MS"});
    }
  }
}

// A private daemon meets the obstacles that the user's would.
void TryPrivateDaemon(Findings& findings) {
  const absl::StatusOr<std::unique_ptr<PrivateDaemon>> daemon = PrivateDaemon::Start("auto");
  v1::GetStatusReply status;
  const absl::Status answer = daemon.ok() ? GetStatus((*daemon)->socket_dir(), status) : daemon.status();
  if (answer.ok()) {
    CheckDevice(status, /*is_users=*/false, findings);
  } else {
    findings.push_back({Level::kFault, "daemon_cannot_start",
                        std::string(absl::StripTrailingAsciiWhitespace(answer.message())),
                        "correct the variable or setting that it names; if a file is missing or damaged, "
                        "install d4r again"});
  }
}

absl::StatusOr<Findings> Examine() {
  D4R_TRY_ASSIGN(const std::string socket_dir, DefaultSocketDir());
  Findings findings;
  v1::GetStatusReply status;
  if (const absl::Status answer = GetStatus(socket_dir, status); answer.ok()) {
    findings.push_back({Level::kOk, "daemon",
                        absl::StrCat("d4rd ", status.version().release(), " answers in ", socket_dir)});
    CheckVersion(status.version(), findings);
    CheckDevice(status, /*is_users=*/true, findings);
    for (const v1::Module& loaded : status.modules()) {
      findings.push_back({Level::kWarning, "module_in_service",
                          absl::StrCat("engine ", loaded.engine(),
                                       loaded.weights().empty() ? " runs experimental kernels from "
                                                                : " has your own weights from ",
                                       loaded.folder()),
                          "if pictures look wrong, run `d4rctl module rollback`"});
    }
    for (const v1::ClientStatus& client : status.clients()) CheckClient(client, findings);
  } else {
    findings.push_back(ExplainSilence(socket_dir, answer));
    DeferInterrupts();
    TryPrivateDaemon(findings);
    D4R_TRY(CheckInterrupt());
  }
  CheckSettings(findings);
  CheckGameFiles(findings);
  std::ranges::move(DiagnoseFlatpak(socket_dir), std::back_inserter(findings));
  CheckCache(findings);
  if (const std::vector<fs::path> logs = LaunchLogs(); !logs.empty())
    std::ranges::move(DiagnoseLaunch(logs.back()), std::back_inserter(findings));
  return findings;
}

const char* NameOf(Level level) {
  if (level == Level::kOk) return "ok";
  return level == Level::kWarning ? "warning" : "fault";
}

absl::Status RunDoctor(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const Findings findings, Examine());
  const auto faults = std::ranges::count(findings, Level::kFault, &Finding::level);
  const std::string conclusion = absl::StrCat("found ", faults, faults == 1 ? " fault" : " faults");
  if (arguments.Has("json")) {
    Json report = {{"format", 1}, {"healthy", faults == 0}, {"findings", Json::array()}};
    for (const auto& [level, code, summary, remedy] : findings) {
      report["findings"].push_back(
          {{"level", NameOf(level)}, {"code", code}, {"summary", summary}, {"remedy", remedy}});
    }
    if (faults > 0) report["error"] = conclusion;
    PrintJson(report);
  } else {
    for (const auto& [level, code, summary, remedy] : findings) {
      Print(
          absl::StrFormat("%-9s%s\n", NameOf(level), absl::StrReplaceAll(summary, {{"\n", "\n         "}})));
      if (!remedy.empty()) Print(absl::StrCat("         Remedy: ", remedy, ".\n"));
    }
    (void)std::fflush(stdout);  // before the conclusion, which goes to the standard error
  }
  return faults == 0 ? absl::OkStatus() : absl::FailedPreconditionError(conclusion);
}

constexpr Paragraph kDoctorDetails[] = {
    {"It prints a line for each finding, and a remedy under each warning and fault. The exit status is 1 if "
     "there is a fault. If no daemon answers, it starts a private one to learn what yours would meet; on a "
     "new GPU that runs the self-test."},
    {"The JSON has format (1), healthy and findings, each with level, code, summary and remedy. These codes "
     "are faults:"},
    {"daemon_absent", "nothing listens in the socket folder, as in a container that lacks it"},
    {"daemon_silent", "there is no answer in 10 s"},
    {"socket_dir_unusable", "the folder is another user's, or cannot be written"},
    {"daemon_cannot_start", "the private daemon failed, as for want of weights; its words are shown"},
    {"versions_incompatible", "d4rd and libd4r share no protocol"},
    {"no_gpu", "the daemon is on the CPU for want of a card"},
    {"layer_missing", "the installation lacks the Vulkan layer or its manifest"},
    {"game_libraries_missing", "it lacks a library for Linux games"},
    {"settings_invalid", "d4r.ini is refused"},
    {"These are faults if they leave the daemon on the CPU, and warnings if another GPU works. A missing "
     "driver is reported only if the PCI bus has a card of that vendor and no discrete GPU works on HIP or "
     "CUDA. "
     "Beside Vulkan in halves, neither of those is reported."},
    {"kfd_missing, kfd_not_permitted",
     "a Radeon has no /dev/kfd; you may not use it, and the remedy names the group"},
    {"rocm_missing, rocm_incomplete, rocm_version, hip_library, hip_lists_no_gpu",
     "the HIP runtime is absent, lacks a library, is too old or too new, is not at D4R_HIP_LIBRARY, or sees "
     "no card. The remedy names this distribution's package"},
    {"nvidia_driver_missing, nvidia_driver_old, nvidia_driver_failed, nvidia_lists_no_gpu",
     "the same of NVIDIA's driver"},
    {"vulkan_missing, vulkan_lists_no_gpu, vulkan_old",
     "Vulkan's loader is absent, sees no card, or the driver is too old"},
    {"vulkan_no_f16, vulkan_shared_memory, vulkan_lacks_feature",
     "the GPU or its driver lacks what engine Q needs"},
    {"vulkan_no_export, vulkan_no_matrix_code, vulkan_software",
     "Vulkan is slow: frames take extra copies; this build has no code for matrix units; the driver is a "
     "software one"},
    {"chip_unsupported, no_gpu_code", "d4r has no kernels for the chip; this build has none"},
    {"self_test_failed", "a card gives wrong pictures"},
    {"gpu_not_listed", "no card is at the address asked for"},
    {"gpu_failed", "any other failure"},
    {"These are warnings:"},
    {"versions_differ", "d4rd and libd4r are of different releases"},
    {"cpu_chosen", "the daemon was told to use the CPU"},
    {"chip_overridden", "HSA_OVERRIDE_GFX_VERSION is set"},
    {"no_pinning", "host memory takes an extra copy"},
    {"self_test_off", "engines are served unchecked"},
    {"engine_withheld", "an engine failed its check"},
    {"module_in_service", "an engine runs experimental kernels or your own weights"},
    {"client_on_other_gpu", "a game's frames cross GPUs"},
    {"frames_fell_back", "some frames were scaled plainly"},
    {"engine_off", "a game is scaled plainly because you chose that"},
    {"frames_failed", "a view has failed frames; a fault if it has no others"},
    {"wine_libraries_missing", "the installation lacks a DLL for Windows games, or the file for Proton"},
    {"settings_doubtful", "a line of d4r.ini is ignored or overridden"},
    {"flatpak_hidden, flatpak_overshared, flatpak_needs_tarball",
     "Flatpak's Steam sees too little, or too much; this installation cannot run there"},
    {"cache_unwritable", "the cache folder cannot be written, or its disk is full"},
    {"These warnings come from the log of the last launch:"},
    {"launch_no_layer", "no program loaded the layer"},
    {"launch_no_adapter", "the game called no upscaler; the remedy says what to choose"},
    {"launch_no_frames", "it called one, but sent no frame"},
    {"launch_own_upscaler", "why it got its own upscaler"},
    {"launch_no_daemon, launch_late, launch_engine_off, launch_plain",
     "why frames were scaled plainly: no daemon, a timeout, your choice, or another cause. For CUDA it is "
     "always the last"},
    {"launch_host_copy", "why frames crossed the host"},
    {"launch_anti_cheat", "d4r stayed out"},
    {"launch_warning", "what d4rctl run warned of"},
    {"launch_log_full, launch_unreadable", "the log lacks its end; it cannot be read"},
    {"What is in order has the level ok: daemon, gpu, engine_q_alone (on Vulkan), client, game_libraries, "
     "flatpak, launch (the program, the time and the log's path), launch_layer (which programs loaded it), "
     "launch_adapter (which upscaler the game called) and launch_upscaled (which engines ran)."}};

}  // namespace

Verb DoctorVerb() {
  return {"doctor",
          nullptr,
          "Checks the daemon, the GPU, the games and the last launch, and gives each fault's remedy.",
          {},
          RunDoctor,
          kDoctorDetails};
}

}  // namespace d4r::ctl
