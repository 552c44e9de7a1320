// d4rd: the options. open_catalog.h finds the device and the engines, and daemon.h does the rest.
#include <sys/resource.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "daemon/loop/log.h"
#include "daemon/modules/gate/module_trial.h"
#include "daemon/modules/gate/weights_gate.h"
#include "daemon/process/daemon.h"
#include "daemon/process/live_settings.h"
#include "daemon/process/open_catalog.h"
#include "daemon/selftest/engine_check.h"
#include "daemon/server/gpu_policy.h"
#include "daemon/tools/profile/command.h"
#include "daemon/tools/replay/command.h"
#include "kernels/backends/named_gpu.h"
#include "proto/base/status.h"
#include "proto/command_line/shared_options.h"

namespace d4r {
namespace {

constexpr int kMaxThreads = 1024;

// For those that the daemon passes to its checks, and d4rctl to its daemon, with or without a value.
constexpr Option MayBeEmpty(Option option) {
  option.may_be_empty = true;
  return option;
}

constexpr Option kOptions[] = {
    {"backend", kBackends,
     "auto, the default, takes the best that works and says why; a named one never falls back"},
    MayBeEmpty({"gpu", "ADDRESS",
                "stay on the GPU at this PCI address, as lspci -D prints it, or fail (default: $D4R_GPU, "
                "else the game's)"}),
    MayBeEmpty({"metrics", "HOST:PORT",
                "serve Prometheus metrics at /metrics to anyone who can reach the address, such as "
                "127.0.0.1:9464; port 0 takes a free one (default: off)"}),
    MayBeEmpty({"data-dir", "DIR",
                "holds kernels/ and weights/ (default: $D4R_DATA_DIR, else ../share/d4r from the program's "
                "folder, else the folder above it)"}),
    {"target", "halves|matrices",
     "with --backend vulkan: the shaders' form (default: matrices, if the GPU has them)"},
    {"threads", "N", "for the CPU back end (default: every core)"},
    {"selftest", nullptr,
     "instead of serving, check every engine, each in a process of its own, and print JSON"},
    {"check-engine", "NAME", "instead, check one engine in this process"},
    {"check-weights", "FILE", "instead, score the pictures of these weights in this process"},
    {"check-module", "DIR", "instead, check a module in this process, as under a debugger"},
    MayBeEmpty({"captures", "DIR", "with --check-module: replay these launches"}),
    {"allow-inexact", nullptr, "with --check-module: judge by error bounds instead of exact codes"},
    {"benchmark", nullptr, "with --check-module: time it against the baseline"},
    MayBeEmpty({"weights", "FILE", "with --check-module: try it on these weights"})};

constexpr Paragraph kDetails[] = {
    {"What no option or variable sets comes from d4r.ini: $D4R_CONFIG, else $XDG_CONFIG_HOME/d4r/d4r.ini. "
     "The variables:"},
    {"D4R_SOCKET_DIR", "holds the sockets (default: $XDG_RUNTIME_DIR/d4r, else /tmp/d4r-UID)"},
    {"D4R_SELFTEST=off", "serves engines without first checking them on the GPU"},
    {"D4R_SELFTEST_SECONDS", "after which a check counts as hung (default: 60)"},
    {"D4R_SELFTEST_LINES", "of the check's large frame, from 36 to 4320 (default: 2160)"},
    {"D4R_VULKAN_MATRICES=off", "the Vulkan back end uses no cooperative matrices"},
    {"D4R_MODULES=off", "no module is checked or loaded"},
    {"Only the user may write to the socket folder, which holds one daemon at a time. Sockets that a killed "
     "daemon left are replaced. If they or the folder are removed, the daemon makes them again, or exits if "
     "it cannot. To share them with a container, bind the folder: the files change with each start. Under "
     "systemd, the daemon is passed its sockets."},
    {"SIGTERM or SIGINT lets running frames end, cancels the rest and exits with 0. The daemon exits with 1, "
     "naming the cause, if it cannot start or if a frame holds up a stop for 10 s."}};

// The first that is not empty: an option, a variable, then the file.
std::string FirstOf(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

absl::StatusOr<bool> IsOn(const char* name, const std::string& from_file) {
  const std::string value = FirstOf({Variable(name), from_file});
  if (value.empty() || value == "on" || value == "off") return value != "off";
  return absl::InvalidArgumentError(absl::StrCat(name, " must be on or off"));
}

bool ChecksOne(const Arguments& arguments) {
  return arguments.Has("check-engine") || arguments.Has("check-module") || arguments.Has("check-weights");
}

// An option that could not take effect is refused.
absl::Status CheckOptions(const Arguments& arguments) {
  const int tasks = arguments.Has("selftest") + arguments.Has("check-engine") +
                    arguments.Has("check-module") + arguments.Has("check-weights");
  const bool steers_module_check = arguments.Has("captures") || arguments.Has("weights") ||
                                   arguments.Has("allow-inexact") || arguments.Has("benchmark");
  const std::string backend = arguments.Get("backend", "auto");
  const std::pair<bool, const char*> mistakes[] = {
      {tasks > 1, "--selftest, --check-engine, --check-module and --check-weights exclude one another"},
      {tasks > 0 && arguments.Has("metrics"), "--metrics is for a daemon that serves, not for a check"},
      {steers_module_check && !arguments.Has("check-module"),
       "--captures, --allow-inexact, --benchmark and --weights need --check-module; to serve weights, see "
       "d4rctl module load"},
      {backend == "cpu" && arguments.Has("gpu"), "--gpu cannot go with --backend cpu"},
      {backend != "vulkan" && arguments.Has("target"), "--target needs --backend vulkan"},
      // A check gets the daemon's Threads, whatever its device has turned out to be.
      {backend != "auto" && backend != "cpu" && arguments.Get("threads", "0") != "0" && !ChecksOne(arguments),
       "--threads is for the CPU back end"}};
  for (const auto& [made, message] : mistakes) {
    if (made) return absl::InvalidArgumentError(message);
  }
  const absl::Status preset = CanonicalValue(*FindSettingKey("Model"), Variable("D4R_DLSS_PRESET")).status();
  return preset.ok() ? preset
                     : absl::InvalidArgumentError(absl::StrCat("D4R_DLSS_PRESET ", preset.message()));
}

absl::StatusOr<CatalogOptions> ReadOptions(const Arguments& arguments, const Settings& settings) {
  int threads = 0;
  const std::string count = arguments.Get("threads", "0");
  if (!absl::SimpleAtoi(count, &threads) || threads < 0 || threads > kMaxThreads) {
    return absl::InvalidArgumentError(
        absl::StrCat("--threads ", absl::CHexEscape(count), " is not from 0 to ", kMaxThreads));
  }
  if (threads == 0 && !settings.Get("Threads").empty()) threads = std::stoi(settings.Get("Threads"));
  D4R_TRY_ASSIGN(const bool tests_gpus, IsOn("D4R_SELFTEST", settings.Get("SelfTest")));
  SelfTester::Options self_test;
  const std::string timeout = FirstOf({Variable("D4R_SELFTEST_SECONDS"), settings.Get("SelfTestSeconds")});
  if (!timeout.empty()) {
    int seconds = 0;
    if (!absl::SimpleAtoi(timeout, &seconds) || seconds <= 0) {
      return absl::InvalidArgumentError("D4R_SELFTEST_SECONDS must be a whole number above 0");
    }
    self_test.timeout = std::chrono::seconds(seconds);
  }
  if (const std::string lines = Variable("D4R_SELFTEST_LINES"); !lines.empty()) {
    if (!absl::SimpleAtoi(lines, &self_test.large_lines) || self_test.large_lines < selftest::kFewestLines ||
        self_test.large_lines > selftest::kMostLines) {
      return absl::InvalidArgumentError(absl::StrCat("D4R_SELFTEST_LINES must be a whole number from ",
                                                     selftest::kFewestLines, " to ", selftest::kMostLines));
    }
  }
  std::string gpu = FirstOf({arguments.Get("gpu"), Variable("D4R_GPU"), settings.Get("Gpu")});
  if (!gpu.empty()) {
    D4R_TRY_ASSIGN(gpu, ParsePciAddress(gpu));
  }
  self_test.data_dir =
      FirstOf({arguments.Get("data-dir"), Variable("D4R_DATA_DIR"), settings.Get("DataDir")});
  if (self_test.data_dir.empty()) self_test.data_dir = DefaultDataDir();
  std::string backend = arguments.Get("backend", "auto");
  if (backend == "auto") backend = FirstOf({settings.Get("Backend"), backend});
  // The HIP back end reads it, here and in the checks' processes.
  const std::string rocm =
      FirstOf({Variable("D4R_ROCM_DIR"), Variable("ROCM_PATH"), settings.Get("RocmDir")});
  if (!rocm.empty()) setenv("ROCM_PATH", rocm.c_str(), 1);
  return CatalogOptions{.device = {.backend = backend,
                                   .kernel_dir = self_test.data_dir / "kernels",
                                   .target = arguments.Get("target"),
                                   .cpu_threads = threads,
                                   .pci_address = gpu,
                                   .cache_dir = self_test.cache_dir},
                        .self_test = self_test,
                        .tests_gpus = tests_gpus};
}

// Empty unless an option or the variable names it: the file must not keep games unserved.
std::string NamedGpu(const Arguments& arguments, const CatalogOptions& options) {
  const bool by_variable = !Variable("D4R_GPU").empty() && arguments.Get("backend", "auto") != "cpu";
  return by_variable || arguments.Has("gpu") ? options.device.pci_address : "";
}

absl::Status CheckEveryEngine(const Arguments& arguments, const CatalogOptions& options) {
  D4R_TRY_ASSIGN(const OpenedDevice opened, OpenDevice(options.device));
  D4R_TRY(CheckNamedGpu(NamedGpu(arguments, options), opened.device->info(), opened.reason));
  const SelfTester tester(options.self_test, opened.device->info());
  std::vector<Verdict> verdicts;
  for (const EngineInfo& engine : ListEngines()) {
    if (CheckKernelsFor(engine, opened.device->info()).ok()) verdicts.push_back(tester.Check(engine));
  }
  std::puts(ReportAsJson(opened.device->info(), opened.reason, verdicts).c_str());
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Device>> OpenDeviceToCheck(const CatalogOptions& options) {
  D4R_TRY_ASSIGN(OpenedDevice opened, OpenDevice(options.device));
  const DeviceInfo& device = opened.device->info();
  if (device.is_gpu && !options.device.pci_address.empty() &&
      device.pci_address != options.device.pci_address) {
    return absl::UnavailableError(
        absl::StrCat("another GPU than the one to check was opened: ", opened.reason));
  }
  return std::move(opened.device);
}

absl::Status CheckOneModule(const Arguments& arguments, const CatalogOptions& options) {
  D4R_TRY_ASSIGN(const auto device, OpenDeviceToCheck(options));
  return TryModule({.folder = arguments.Get("check-module"),
                    .captures = arguments.Get("captures"),
                    .allow_inexact = arguments.Has("allow-inexact"),
                    .benchmark = arguments.Has("benchmark")},
                   *device, FirstOf({arguments.Get("weights"), options.self_test.data_dir / "weights"}));
}

absl::Status CheckOneWeightFile(const CatalogOptions& options, const std::string& file) {
  D4R_TRY_ASSIGN(const auto device, OpenDeviceToCheck(options));
  return PrintWeightsScores(file, *device);
}

absl::Status CheckOneEngine(const CatalogOptions& options, const std::string& name) {
  D4R_TRY_ASSIGN(const EngineInfo* engine, FindEngine(name));
  D4R_TRY_ASSIGN(const auto device, OpenDeviceToCheck(options));
  const Verdict verdict =
      CheckEngine(*engine, *device, options.self_test.data_dir / "weights", options.self_test.large_lines);
  std::puts(ToJson(verdict).c_str());
  // Before the device is closed, which may hang.
  return std::fflush(stdout) == 0 ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot print the verdict");
}

// The usual 1024 is for programs that call select(). The daemon's own limits may need more.
void RaiseDescriptorLimit() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

absl::Status Serve(const Arguments& arguments, CatalogOptions options, LiveSettings& settings) {
  RaiseDescriptorLimit();
  // First, so that a second daemon fails before it touches the GPU.
  D4R_TRY_ASSIGN(const auto sockets, SocketDir::Claim());
  DaemonOptions daemon = {.metrics_address = arguments.Get("metrics"), .settings = &settings};
  if (!Variable("D4R_MODULES").empty()) {
    D4R_TRY_ASSIGN(daemon.takes_modules, IsOn("D4R_MODULES", ""));
  }
  if (!options.device.pci_address.empty()) daemon.gpu_pinned_by = "--gpu, D4R_GPU or d4r.ini";
  if (options.device.backend == "cpu") daemon.gpu_pinned_by = "--backend cpu";
  const auto open = [&](const std::string& games_gpu) -> absl::StatusOr<Catalog> {
    if (!games_gpu.empty()) options.device.pci_address = games_gpu;
    D4R_TRY_ASSIGN(Catalog catalog, OpenCatalog(options));
    D4R_TRY(CheckNamedGpu(NamedGpu(arguments, options), catalog.device->info(), catalog.backend_reason));
    return catalog;
  };
  return RunDaemon(*sockets, open, daemon);
}

absl::Status Run(const Arguments& arguments) {
  D4R_TRY(CheckOptions(arguments));
  // A single check gets its settings from the daemon that asks for it, as options.
  LiveSettings settings(ChecksOne(arguments) ? "" : Settings::DefaultPath());
  D4R_TRY_ASSIGN(const CatalogOptions options, ReadOptions(arguments, settings.current()));
  if (arguments.Has("check-engine")) return CheckOneEngine(options, arguments.Get("check-engine"));
  if (arguments.Has("check-module")) return CheckOneModule(arguments, options);
  if (arguments.Has("check-weights")) return CheckOneWeightFile(options, arguments.Get("check-weights"));
  return arguments.Has("selftest") ? CheckEveryEngine(arguments, options)
                                   : Serve(arguments, options, settings);
}

Program Declaration() {
  return {
      .name = "d4rd",
      .verbs = {{"",
                 nullptr,
                 "Upscales the frames of this user's games with neural networks, until SIGTERM or Ctrl-C.",
                 {std::begin(kOptions), std::end(kOptions)},
                 Run,
                 kDetails}},
      .release = D4R_RELEASE,
      .report = [](const std::string& message, bool /*json*/) { Log(message); }};
}

}  // namespace
}  // namespace d4r

// The two tools are links to this file.
int main(int argc, char** argv) {
  const std::string_view name = program_invocation_short_name;
  if (name == "d4r-profile") return d4r::profile::RunAndKeepWinners(argc, argv);
  if (name == "d4r-replay") return d4r::replay::RunCommand(argc, argv);
  return d4r::RunCommandLine(d4r::Declaration(), argc, argv);
}
