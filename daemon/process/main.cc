// d4rd: the flags. open_catalog.h finds the device and the engines, and daemon.h does the rest.
#include <sys/resource.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/strings/numbers.h"
#include "daemon/loop/log.h"
#include "daemon/modules/gate/module_trial.h"
#include "daemon/modules/gate/weights_gate.h"
#include "daemon/process/daemon.h"
#include "daemon/process/live_settings.h"
#include "daemon/process/open_catalog.h"
#include "daemon/selftest/engine_check.h"
#include "daemon/server/gpu_policy.h"
#include "kernels/backends/named_gpu.h"
#include "proto/base/status.h"

// kUsage describes them.
ABSL_FLAG(std::string, backend, "auto", "");
ABSL_FLAG(std::string, gpu, "", "");
ABSL_FLAG(std::string, metrics, "", "");
ABSL_FLAG(std::string, data_dir, "", "");
ABSL_FLAG(int, threads, 0, "");
ABSL_FLAG(bool, selftest, false, "");
ABSL_FLAG(std::string, check_engine, "", "");
ABSL_FLAG(std::string, check_module, "", "");
ABSL_FLAG(std::string, check_weights, "", "");
ABSL_FLAG(std::string, weights, "", "");
ABSL_FLAG(std::string, captures, "", "");
ABSL_FLAG(bool, allow_inexact, false, "");
ABSL_FLAG(bool, benchmark, false, "");

namespace d4r {
namespace {

constexpr int kMaxThreads = 1024;

constexpr char kUsage[] = R"(Usage: d4rd [OPTION...]
Upscales the frames of this user's games with neural networks, until SIGTERM or Ctrl-C.

  --backend NAME       auto, hip, cuda or cpu; auto takes the best that works and says why
  --gpu ADDRESS        stay on the GPU at this PCI address; default: $D4R_GPU, else the game's
  --metrics HOST:PORT  serve Prometheus metrics at /metrics, such as on 127.0.0.1:9464; or off
  --data-dir DIR       holds kernels/ and weights/; default: $D4R_DATA_DIR, else the installation's
  --threads N          for the CPU back end; default: every core
  --help, --version

Instead of serving, for d4rctl selftest:
  --selftest           check every engine, each in a process of its own, and print JSON
  --check-engine NAME  check one, in this process
For d4rctl module check, or under a debugger:
  --check-module DIR   check a module in this process; takes --captures, --allow-inexact, --benchmark
                       and --weights
  --check-weights FILE  score the pictures of these weights in this process

Engines are checked on a GPU before they are first served there, unless D4R_SELFTEST=off.
A check counts as hung after $D4R_SELFTEST_SECONDS, else 60.
Its large frame has $D4R_SELFTEST_LINES lines, else 2160.
With D4R_MODULES=off, no module is checked or loaded.
What no option or variable sets comes from $D4R_CONFIG, else $XDG_CONFIG_HOME/d4r/d4r.ini.
The sockets are in $D4R_SOCKET_DIR, else $XDG_RUNTIME_DIR/d4r, else /tmp/d4r-UID.
)";

// The first that is not empty: a flag, a variable, then the file.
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

bool ChecksOne() {
  return !absl::GetFlag(FLAGS_check_engine).empty() || !absl::GetFlag(FLAGS_check_module).empty() ||
         !absl::GetFlag(FLAGS_check_weights).empty();
}

// An option that could not take effect is refused.
absl::Status CheckOptions() {
  const auto given = [](const absl::Flag<std::string>& flag) { return !absl::GetFlag(flag).empty(); };
  const int tasks = absl::GetFlag(FLAGS_selftest) + given(FLAGS_check_engine) + given(FLAGS_check_module) +
                    given(FLAGS_check_weights);
  const bool steers_module_check = given(FLAGS_captures) || given(FLAGS_weights) ||
                                   absl::GetFlag(FLAGS_allow_inexact) || absl::GetFlag(FLAGS_benchmark);
  const std::string backend = absl::GetFlag(FLAGS_backend);
  const std::pair<bool, const char*> mistakes[] = {
      {tasks > 1, "--selftest, --check-engine, --check-module and --check-weights exclude one another"},
      {tasks > 0 && given(FLAGS_metrics), "--metrics is for a daemon that serves, not for a check"},
      {steers_module_check && !given(FLAGS_check_module),
       "--captures, --allow-inexact, --benchmark and --weights need --check-module; to serve weights, see "
       "d4rctl module load"},
      {backend == "cpu" && given(FLAGS_gpu), "--gpu cannot go with --backend cpu"},
      // A check gets the daemon's Threads, whatever its device has turned out to be.
      {(backend == "hip" || backend == "cuda") && absl::GetFlag(FLAGS_threads) != 0 && !ChecksOne(),
       "--threads is for the CPU back end"}};
  for (const auto& [made, message] : mistakes) {
    if (made) return absl::InvalidArgumentError(message);
  }
  const absl::Status preset = CanonicalValue(*FindSettingKey("Model"), Variable("D4R_DLSS_PRESET")).status();
  return preset.ok() ? preset
                     : absl::InvalidArgumentError(absl::StrCat("D4R_DLSS_PRESET ", preset.message()));
}

absl::StatusOr<CatalogOptions> ReadOptions(const Settings& settings) {
  int threads = absl::GetFlag(FLAGS_threads);
  if (threads == 0 && !settings.Get("Threads").empty()) threads = std::stoi(settings.Get("Threads"));
  if (threads < 0 || threads > kMaxThreads) {
    return absl::InvalidArgumentError(absl::StrCat("--threads ", threads, " is not from 0 to ", kMaxThreads));
  }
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
  std::string gpu = FirstOf({absl::GetFlag(FLAGS_gpu), Variable("D4R_GPU"), settings.Get("Gpu")});
  if (!gpu.empty()) {
    D4R_TRY_ASSIGN(gpu, ParsePciAddress(gpu));
  }
  self_test.data_dir =
      FirstOf({absl::GetFlag(FLAGS_data_dir), Variable("D4R_DATA_DIR"), settings.Get("DataDir")});
  if (self_test.data_dir.empty()) self_test.data_dir = DefaultDataDir();
  std::string backend = absl::GetFlag(FLAGS_backend);
  if (backend == "auto") backend = FirstOf({settings.Get("Backend"), backend});
  // The HIP back end reads it, here and in the checks' processes.
  const std::string rocm =
      FirstOf({Variable("D4R_ROCM_DIR"), Variable("ROCM_PATH"), settings.Get("RocmDir")});
  if (!rocm.empty()) setenv("ROCM_PATH", rocm.c_str(), 1);
  return CatalogOptions{.device = {.backend = backend,
                                   .kernel_dir = self_test.data_dir / "kernels",
                                   .cpu_threads = threads,
                                   .pci_address = gpu},
                        .self_test = self_test,
                        .tests_gpus = tests_gpus};
}

// Empty unless an option or the variable names it: the file must not keep games unserved.
std::string NamedGpu(const CatalogOptions& options) {
  const bool by_variable = !Variable("D4R_GPU").empty() && absl::GetFlag(FLAGS_backend) != "cpu";
  return by_variable || !absl::GetFlag(FLAGS_gpu).empty() ? options.device.pci_address : "";
}

absl::Status CheckEveryEngine(const CatalogOptions& options) {
  D4R_TRY_ASSIGN(const OpenedDevice opened, OpenDevice(options.device));
  D4R_TRY(CheckNamedGpu(NamedGpu(options), opened.device->info(), opened.reason));
  const SelfTester tester(options.self_test, opened.device->info());
  std::vector<Verdict> verdicts;
  for (const EngineInfo& engine : ListEngines()) verdicts.push_back(tester.Check(engine));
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

absl::Status CheckOneModule(const CatalogOptions& options, const std::string& folder) {
  D4R_TRY_ASSIGN(const auto device, OpenDeviceToCheck(options));
  return TryModule({.folder = folder,
                    .captures = absl::GetFlag(FLAGS_captures),
                    .allow_inexact = absl::GetFlag(FLAGS_allow_inexact),
                    .benchmark = absl::GetFlag(FLAGS_benchmark)},
                   *device, FirstOf({absl::GetFlag(FLAGS_weights), options.self_test.data_dir / "weights"}));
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

absl::Status Serve(CatalogOptions options, LiveSettings& settings) {
  RaiseDescriptorLimit();
  // First, so that a second daemon fails before it touches the GPU.
  D4R_TRY_ASSIGN(const auto sockets, SocketDir::Claim());
  DaemonOptions daemon = {.metrics_address = absl::GetFlag(FLAGS_metrics), .settings = &settings};
  if (!Variable("D4R_MODULES").empty()) {
    D4R_TRY_ASSIGN(daemon.takes_modules, IsOn("D4R_MODULES", ""));
  }
  if (!options.device.pci_address.empty()) daemon.gpu_pinned_by = "--gpu, D4R_GPU or d4r.ini";
  if (options.device.backend == "cpu") daemon.gpu_pinned_by = "--backend cpu";
  const auto open = [&](const std::string& games_gpu) -> absl::StatusOr<Catalog> {
    if (!games_gpu.empty()) options.device.pci_address = games_gpu;
    D4R_TRY_ASSIGN(Catalog catalog, OpenCatalog(options));
    D4R_TRY(CheckNamedGpu(NamedGpu(options), catalog.device->info(), catalog.backend_reason));
    return catalog;
  };
  return RunDaemon(*sockets, open, daemon);
}

absl::Status Run() {
  D4R_TRY(CheckOptions());
  // A single check gets its settings from the daemon that asks for it, as flags.
  LiveSettings settings(ChecksOne() ? "" : Settings::DefaultPath());
  D4R_TRY_ASSIGN(const CatalogOptions options, ReadOptions(settings.current()));
  if (const std::string name = absl::GetFlag(FLAGS_check_engine); !name.empty())
    return CheckOneEngine(options, name);
  if (const std::string folder = absl::GetFlag(FLAGS_check_module); !folder.empty())
    return CheckOneModule(options, folder);
  if (const std::string file = absl::GetFlag(FLAGS_check_weights); !file.empty())
    return CheckOneWeightFile(options, file);
  return absl::GetFlag(FLAGS_selftest) ? CheckEveryEngine(options) : Serve(options, settings);
}

int Main(std::span<char*> arguments) {
  for (char* argument : arguments.subspan(1)) {
    const std::string_view text = argument;
    if (text == "--help" || text == "-h" || text == "--version") {
      std::fputs(text == "--version" ? "d4rd " D4R_RELEASE "\n" : kUsage, stdout);
      return EXIT_SUCCESS;
    }
    // Abseil's flags cannot have a hyphen in their name.
    if (text.starts_with("--data-dir") || text.starts_with("--check-") || text.starts_with("--allow-inexact"))
      argument[text.find('-', 2)] = '_';
  }
  const auto rest = absl::ParseCommandLine(static_cast<int>(arguments.size()), arguments.data());
  const absl::Status status = rest.size() == 1
                                  ? Run()
                                  : absl::InvalidArgumentError(absl::StrCat("unexpected argument \"", rest[1],
                                                                            "\"; see d4rd --help"));
  if (!status.ok()) Log(status.message());
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace d4r

int main(int argc, char** argv) { return d4r::Main({argv, static_cast<size_t>(argc)}); }
