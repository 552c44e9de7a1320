#include "daemon/modules/gate/module_trial.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "daemon/modules/gate/gate_captures.h"
#include "daemon/modules/gate/judge_launch.h"
#include "daemon/modules/gate/packing_probe.h"
#include "daemon/modules/gate/paired_timing.h"
#include "kernels/reference/reference.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using capture::Launch;
using capture::Outcome;
using capture::Replay;
using Clock = std::chrono::steady_clock;

constexpr rlim_t kMaxPrintedBytes = 256 << 20;

// Raises kHangSignal unless it ends within 5 s and 50 times what the baseline took for the same.
class Watchdog {
 public:
  explicit Watchdog(Clock::duration baseline = {}) { alarm(5 + 50 * baseline / std::chrono::seconds(1)); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { alarm(0); }
};

absl::Status In(const std::string& place, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), absl::StrCat(place, ": ", status.message()));
}

absl::Status JudgeSameness(const selftest::Pictures& pictures, const selftest::Pictures& expected) {
  const auto same = [](Float4 a, Float4 b) { return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w; };
  for (size_t frame = 0; frame < pictures.size(); ++frame) {
    const auto at =
        std::ranges::mismatch(pictures[frame], expected[frame], same).in1 - pictures[frame].begin();
    if (at == std::ssize(pictures[frame])) continue;
    return absl::DataLossError(
        absl::StrFormat("pixel (%d, %d) of frame %d is not the baseline's, though each launch alone is "
                        "right; does a kernel keep "
                        "anything between launches, or read outside its operands?",
                        at % selftest::kOutput.width, at / selftest::kOutput.width, frame));
  }
  return absl::OkStatus();
}

void Print(const ModuleReport& report) {
  std::printf("\n%s\n", ToJson(report).c_str());
  std::fflush(stdout);
}

class Trial {
 public:
  Trial(const ModuleOrder& order, const ModuleFolder& read, Device& device, fs::path weights_dir,
        ModuleReport& report)
      : order_(order), read_(read), device_(device), weights_dir_(std::move(weights_dir)), report_(report) {}

  absl::Status Run() {
    D4R_TRY(Step("packing", read_.hardware_packing ? "" : "hardwarePacking is not set", &Trial::Probe));
    D4R_TRY(Step("replay", "", &Trial::ReplayAll));
    D4R_TRY(Step("benchmark", order_.benchmark ? "" : "not asked for", &Trial::Benchmark));
    // The daemon will run its destructors too.
    const ModuleReport::Step last = report_.steps.back();
    Doing("unloading its kernels");
    const Watchdog watchdog;
    modules_.clear();
    report_.steps.back() = last;
    return absl::OkStatus();
  }

 private:
  using Detail = absl::StatusOr<std::string>;

  absl::Status Step(const char* name, const std::string& why_skipped, Detail (Trial::*work)()) {
    report_.steps.push_back({name, "skipped", why_skipped});
    if (!why_skipped.empty()) return absl::OkStatus();
    Doing("preparing it");
    if (!stream_) {
      D4R_TRY_ASSIGN(stream_, device_.CreateStream());
    }
    D4R_TRY_ASSIGN(const std::string detail, (this->*work)());
    report_.steps.back() = {name, "passed", detail};
    return absl::OkStatus();
  }

  void Doing(const std::string& what) {
    report_.steps.back().result = "running";
    report_.steps.back().detail = what;
    Print(report_);
  }

  ModuleStream WithModule(Stream& stream) const {
    return {stream, modules_, read_.engine, ModuleStream::Outputs::kUnscanned};
  }

  Detail Probe() {
    const std::string file = read_.ProbeFile();
    if (!read_.files.contains(file)) {
      return absl::NotFoundError(absl::StrCat("hardwarePacking is set, and ", file, " is missing"));
    }
    Doing("running its packing probe");
    const Watchdog watchdog;
    const auto probe = device_.LoadKernel(order_.folder / file);
    D4R_TRY(In(file, probe.status()));
    D4R_TRY(CheckPacking(device_, *stream_, **probe));
    return "all 254 finite codes are kept";
  }

  absl::Status LoadModule() {
    Doing("loading its kernels");
    const Watchdog watchdog;
    D4R_TRY_ASSIGN(modules_.emplace_back(),
                   Module::Load(device_, {.engine = read_.engine, .kernels = read_.kernels},
                                read_.KernelFilesIn(order_.folder)));
    return absl::OkStatus();
  }

  Detail ReplayAll() {
    D4R_TRY(LoadModule());
    Doing("getting the captures");
    D4R_TRY(ForEachCapture(order_, read_, device_, weights_dir_, [this](GateCapture capture) {
      const absl::Status status = ReplayOne(capture);
      if (status.ok()) Doing("getting the captures");
      if (order_.benchmark) timed_[capture.launch.stage] = std::move(capture.launch);
      return status;
    }));
    int launches = 0;
    report_.exact = true;
    std::set<std::string> unlaunched(read_.kernels.begin(), read_.kernels.end());
    for (const ModuleReport::Layer& layer : report_.layers) {
      launches += layer.launches;
      report_.exact &= layer.different == 0;
      unlaunched.erase(layer.kernel);
    }
    if (!unlaunched.empty()) {
      return absl::NotFoundError(
          absl::StrCat("no capture of engine ", read_.engine, " launches ", absl::StrJoin(unlaunched, ", ")));
    }
    if (!report_.exact || order_.captures.empty()) D4R_TRY(In("over a whole sequence", CompareSequence()));
    if (report_.exact) {
      return absl::StrCat(launches, " launches", report_.sequence ? " and a sequence" : "",
                          " give the baseline's codes");
    }
    return absl::StrFormat("%d launches are within bounds; a sequence agrees to %.1f dB", launches,
                           report_.sequence->frame_db);
  }

  absl::Status ReplayOne(const GateCapture& capture) {
    const Launch& launch = capture.launch;
    const std::string place =
        absl::StrCat("layer ", launch.stage, " (", launch.kernel, ") of ", capture.source);
    Doing("running the baseline and the plain reference on " + place);
    D4R_TRY_ASSIGN(const auto replay, Replay::Create(device_, launch));
    const Clock::time_point start = Clock::now();
    D4R_TRY_ASSIGN(const Outcome baseline, replay->Run(*stream_));
    slowest_baseline_ = std::max(slowest_baseline_, Clock::now() - start);
    if (!capture.too_large_for_reference) {
      D4R_TRY_ASSIGN(const Outcome plain, capture::RunOnce(*reference_, launch));
      D4R_TRY(In("the baseline itself differs from the plain reference in " + place,
                 JudgeLaunch(baseline, Compare(launch, baseline, plain), kBaselineBounds)));
    }

    Doing("running " + place);
    const Watchdog watchdog(slowest_baseline_);
    ModuleStream with_module = WithModule(*stream_);
    const absl::StatusOr<Outcome> outcome = replay->Run(with_module);
    D4R_TRY(In(place, outcome.status()));
    const std::vector<capture::Difference> differences = Compare(launch, *outcome, baseline);
    Tally(launch, differences);
    return In(place, JudgeLaunch(*outcome, differences,
                                 order_.allow_inexact ? std::optional(kInexactBounds) : std::nullopt));
  }

  void Tally(const Launch& launch, std::span<const capture::Difference> differences) {
    constexpr double kLargestError = 1e30;  // JSON has no infinity
    auto layer = std::ranges::find(report_.layers, launch.stage, &ModuleReport::Layer::layer);
    if (layer == report_.layers.end()) layer = report_.layers.insert(layer, {launch.stage, launch.kernel});
    ++layer->launches;
    for (const capture::Difference& difference : differences) {
      layer->elements += difference.elements;
      layer->different += difference.different;
      layer->rms_error = std::min(std::max(layer->rms_error, difference.relative_error()), kLargestError);
      layer->worst_place_error =
          std::min(std::max(layer->worst_place_error, difference.worst_place_error), kLargestError);
    }
  }

  // The engine runs the kernels back to back, in its own memory, and the history feeds each frame's errors to
  // the next. No single launch shows what comes of that.
  absl::Status CompareSequence() {
    Doing("playing a whole sequence");
    D4R_TRY_ASSIGN(const EngineInfo* info, FindEngine(read_.engine));
    D4R_TRY_ASSIGN(const auto engine, LoadEngine(info->name, device_, weights_dir_));
    const Clock::time_point start = Clock::now();
    D4R_TRY_ASSIGN(const auto expected, selftest::PlaySequence(device_, *stream_, *engine, *info));
    const Watchdog watchdog(Clock::now() - start);
    ModuleStream with_module = WithModule(*stream_);
    D4R_TRY_ASSIGN(const auto pictures, selftest::PlaySequence(device_, with_module, *engine, *info));
    D4R_TRY_ASSIGN(report_.sequence, selftest::Compare(pictures, expected));
    if (report_.exact && !order_.allow_inexact) return JudgeSameness(pictures, expected);
    report_.exact &= JudgeSameness(pictures, expected).ok();
    return selftest::Judge(*report_.sequence, *info);
  }

  Detail Benchmark() {
    TimedPairs all = {};
    for (const ModuleReport::Layer& layer : report_.layers) {
      Doing("timing layer " + layer.layer);
      D4R_TRY_ASSIGN(const TimedPairs pairs, TimePairs(timed_.at(layer.layer)));
      report_.benchmark.push_back(Summarize(layer.layer, pairs));
      for (int i = 0; i < kTimedPairs; ++i) {
        all[i] = {all[i].baseline_ms + pairs[i].baseline_ms, all[i].module_ms + pairs[i].module_ms};
      }
    }
    const ModuleReport::Timing& total = report_.benchmark.emplace_back(Summarize("all", all));
    return absl::StrFormat("%.3f (%.3f to %.3f) of the baseline's time, in %d pairs", total.ratio,
                           total.ratio_low, total.ratio_high, kTimedPairs);
  }

  absl::StatusOr<TimedPairs> TimePairs(const Launch& launch) {
    D4R_TRY_ASSIGN(const auto replay, Replay::Create(device_, launch));
    ModuleStream with_module = WithModule(*stream_);
    D4R_TRY(replay->Time(*stream_).status());  // warms the caches and the clocks
    TimedPairs pairs;
    for (int i = 0; i < kTimedPairs; ++i) {
      const Watchdog watchdog(slowest_baseline_);
      // Each goes first in half of the pairs.
      for (const bool baseline : {i % 2 == 0, i % 2 != 0}) {
        double& ms = baseline ? pairs[i].baseline_ms : pairs[i].module_ms;
        D4R_TRY_ASSIGN(ms, replay->Time(baseline ? *stream_ : with_module));
      }
    }
    return pairs;
  }

  const ModuleOrder& order_;
  const ModuleFolder& read_;
  Device& device_;
  const fs::path weights_dir_;
  ModuleReport& report_;
  const std::unique_ptr<Device> reference_ = reference::MakeDevice();
  Modules modules_;  // the one on trial, from step 3 on
  std::unique_ptr<Stream> stream_;
  std::map<std::string, Launch> timed_;  // the last of each layer
  Clock::duration slowest_baseline_ = {};
};

}  // namespace

ModuleReport BeginReport(const absl::StatusOr<ModuleFolder>& read, const DeviceInfo& device) {
  ModuleReport report = {.backend = device.backend,
                         .device = device.name,
                         .target = device.target,
                         .driver_version = device.driver_version,
                         .steps = {{"description", "passed", "hashes, target and ABI fit"}}};
  if (!read.ok()) {
    report.Fail(std::string(read.status().message()));
    return report;
  }
  report.id = read->id;
  report.engine = read->engine;
  report.kernels = read->kernels;
  return report;
}

absl::Status TryModule(const ModuleOrder& order, Device& device, const fs::path& weights_dir) {
  const rlimit printed = {kMaxPrintedBytes, kMaxPrintedBytes};
  setrlimit(RLIMIT_FSIZE, &printed);
  std::signal(kHangSignal, SIG_DFL);
  const absl::StatusOr<ModuleFolder> read = ReadModuleFolder(order.folder, device.info());
  ModuleReport report = BeginReport(read, device.info());
  std::optional<Trial>
      trial;  // outlives the last line, since a module that has failed may crash as it is unloaded
  if (read.ok()) {
    const absl::Status status = trial.emplace(order, *read, device, weights_dir, report).Run();
    report.finished = report.passed = true;
    if (!status.ok()) report.Fail(std::string(status.message()));
  }
  Print(report);
  alarm(2);  // closing a device that has faulted may hang
  return report.passed ? absl::OkStatus() : absl::FailedPreconditionError(report.reason);
}

}  // namespace d4r
