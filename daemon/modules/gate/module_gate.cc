#include "daemon/modules/gate/module_gate.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "absl/strings/str_split.h"
#include "daemon/loop/log.h"
#include "daemon/modules/gate/module_trial.h"
#include "daemon/modules/gate/weights_copy.h"
#include "daemon/selftest/child.h"
#include "engines/tools/capture/files.h"
#include "proto/base/status.h"
#include "proto/files/files.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using std::chrono::seconds;

constexpr size_t kMaxKeptModules = 64;
constexpr size_t kMaxFolderBytes = 1024;
constexpr seconds kDefaultTimeout(60);
// The plain reference takes most of a minute for one launch of a 4K frame.
constexpr seconds kDefaultTimeoutWithCaptures(900);

absl::Status Copy(const ModuleFolder& read, const absl::StatusOr<fs::path>& home) {
  D4R_TRY(home.status());
  for (const auto& [file, contents] : read.files) D4R_TRY(WritePrivateFile(*home / file, contents));
  return absl::OkStatus();
}

// The module may print lines of its own.
std::optional<ModuleReport> LastReport(const std::string& out) {
  const std::vector<std::string> lines = absl::StrSplit(out, '\n');
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (auto report = ModuleReportFromJson(*line)) return report;
  }
  return std::nullopt;
}

std::string Ending(const ChildOutcome& child, seconds timeout) {
  if (child.timed_out) return absl::StrCat("the time limit of ", timeout.count(), " s (--timeout) ran out");
  if (child.signal == kHangSignal) return "it hung";
  if (child.signal == SIGXFSZ) return "it printed without end";
  if (child.signal != 0) return absl::StrCat("it crashed (", strsignal(child.signal), ")");
  return absl::StrCat("the process exited with status ", child.exit_code);
}

}  // namespace

ModuleGate::ModuleGate(SelfTester::Options options, DeviceInfo device, int cpu_threads)
    : options_(std::move(options)),
      device_(std::move(device)),
      cpu_threads_(cpu_threads),
      cache_(options_.cache_dir) {}

ModuleCheck ModuleGate::Check(const ModuleOrder& order, const std::atomic<bool>& cancelled) {
  const auto start = std::chrono::steady_clock::now();
  const absl::StatusOr<ModuleFolder> read = ReadModuleFolder(order.folder, device_);
  ModuleReport report = BeginReport(read, device_);
  if (!read.ok()) report.id = Digest().Add(order.folder.string()).hex().substr(0, 16);
  const absl::StatusOr<fs::path> home = MakeHome(report.id);

  ModuleCheck check;
  if (const absl::Status copied = read.ok() ? Copy(*read, home) : absl::OkStatus(); !copied.ok()) {
    report.Fail(absl::StrCat("d4rd cannot keep its own copy: ", copied.message()));
  } else if (read.ok()) {
    ModuleOrder copy = order;
    copy.folder = *home;
    if (const Weights* weights = order.WeightsFor(read->engine)) report.weights = weights->sha256;
    report = RecallOrTry(*read, copy, report, cancelled);
    check.files = read->KernelFilesIn(*home);
    if (!read->warning.empty()) absl::StrAppend(&report.steps.front().detail, "; warning: ", read->warning);
  }
  report.folder = Printable(order.folder.string(), kMaxFolderBytes);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  if (!report.passed) Log("module ", report.id, " from ", report.folder, ": ", report.reason);

  check.passed = report.passed;
  check.recalled = report.recalled;
  check.report = ToJson(report);
  check.info = {report.id, report.folder, report.engine, report.kernels, report.exact};
  const absl::Status kept = home.ok() ? WriteFile(*home / "report.json", check.report + "\n") : home.status();
  if (kept.ok()) check.info.report_path = *home / "report.json";
  if (!kept.ok()) Log("warning: cannot keep the report: ", kept.message());
  return check;
}

absl::StatusOr<fs::path> ModuleGate::MakeHome(const std::string& id) const {
  if (options_.cache_dir.empty()) return absl::NotFoundError("neither XDG_CACHE_HOME nor HOME is set");
  fs::path home = options_.cache_dir / "modules" / id;
  std::error_code error;
  fs::create_directories(home, error);
  if (error) return capture::BadFile(home, error.message());

  std::vector<std::pair<fs::file_time_type, fs::path>> others;
  for (const auto& entry : fs::directory_iterator(home.parent_path(), error)) {
    if (entry.path() != home) others.emplace_back(entry.last_write_time(error), entry.path());
  }
  std::ranges::sort(others, std::greater());
  for (size_t i = kMaxKeptModules - 1; i < others.size(); ++i) fs::remove_all(others[i].second, error);
  return home;
}

ModuleReport ModuleGate::RecallOrTry(const ModuleFolder& read, const ModuleOrder& copy,
                                     const ModuleReport& so_far, const std::atomic<bool>& cancelled) {
  if (!program_) program_ = Digest().AddFile(options_.program);
  Digest key = *program_;
  key.Add(device_.name).Add(device_.target).Add(device_.driver_version);
  key.AddFolder(options_.data_dir / "kernels" / device_.target);
  key.Add(so_far.weights);
  for (const auto& [file, contents] : read.files) key.Add(contents);
  const std::string name = absl::StrCat("module-", device_.backend, "-", read.id);

  const bool own_captures = copy.captures.empty();
  if (copy.may_recall && own_captures && !copy.benchmark) {
    std::optional<ModuleReport> earlier = ModuleReportFromJson(cache_.Get(name, key).value_or(""));
    if (earlier && earlier->passed && (earlier->exact || copy.allow_inexact)) {
      earlier->recalled = true;
      return *std::move(earlier);
    }
  }
  ModuleReport report = Try(copy, so_far, cancelled);
  // A failure is kept only so that no earlier pass outlives it: it may be the machine's, and is never
  // recalled.
  if (!cancelled && (own_captures || !report.passed)) cache_.Put(name, key, ToJson(report));
  return report;
}

ModuleReport ModuleGate::Try(const ModuleOrder& copy, ModuleReport report,
                             const std::atomic<bool>& cancelled) const {
  std::vector<std::string> command = {options_.program,
                                      "--check-module=" + copy.folder.string(),
                                      "--captures=" + copy.captures.string(),
                                      "--backend=" + device_.backend,
                                      "--gpu=" + device_.pci_address,
                                      absl::StrCat("--threads=", cpu_threads_),
                                      "--data-dir=" + options_.data_dir.string()};
  if (copy.allow_inexact) command.emplace_back("--allow-inexact");
  if (copy.benchmark) command.emplace_back("--benchmark");
  const Weights* weights = copy.WeightsFor(report.engine);
  const absl::StatusOr<WeightsCopy> handed = weights ? WeightsCopy::Of(*weights) : WeightsCopy();
  if (handed.ok()) command.push_back("--weights=" + handed->path);
  const seconds timeout = copy.timeout != seconds(0) ? copy.timeout
                          : copy.captures.empty()    ? kDefaultTimeout
                                                     : kDefaultTimeoutWithCaptures;
  const absl::StatusOr<ChildOutcome> child =
      handed.ok() ? RunChild(command, timeout, &cancelled) : handed.status();
  if (auto last = child.ok() ? LastReport(child->out) : std::nullopt) {
    last->weights = report.weights;
    report = *std::move(last);
  } else {
    report.steps.push_back({"packing", "running", "starting the check"});
  }
  if (!child.ok()) {
    report.Fail(std::string(child.status().message()));
  } else if (!report.finished) {
    report.Fail(
        absl::StrCat(Ending(*child, timeout), " while ", report.steps.back().detail, LastWords(*child)));
  }
  return report;
}

}  // namespace d4r
