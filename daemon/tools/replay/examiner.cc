#include "daemon/tools/replay/examiner.h"

#include <algorithm>

#include "engines/tools/capture/foreign_replay.h"
#include "kernels/backends/cpu/cpu_device.h"
#include "kernels/reference/reference.h"
#include "proto/base/status.h"

namespace d4r::replay {

namespace fs = std::filesystem;
using capture::Outcome;

Examiner::Examiner(Device& device, Options options) : device_(device), options_(std::move(options)) {
  if (options_.against == "cpu") judge_ = MakeCpuDevice(0);
  if (options_.against == "reference") judge_ = reference::MakeDevice();
}

absl::StatusOr<LaunchReport> Examiner::Examine(capture::Launch launch) {
  LaunchReport report = {
      .kernel = launch.kernel, .engine = launch.engine, .layer = launch.stage, .frame = launch.frame};
  if (const absl::Status ran = Run(launch, report); !ran.ok()) {
    report.fault = std::string(ran.message());
  } else if (!options_.save.empty()) {
    D4R_TRY(SaveLaunch(NextFolder(report.kernel), std::move(launch), device_.info(), options_.kernel_dir));
  }
  return report;
}

// Leaves this run's result in the launch.
absl::Status Examiner::Run(capture::Launch& launch, LaunchReport& report) const {
  D4R_TRY_ASSIGN(const auto replacement, LoadReplacement(launch.kernel));
  report.replaced = replacement != nullptr;
  D4R_TRY_ASSIGN(const auto replay, capture::Replay::Create(device_, launch, replacement.get()));
  D4R_TRY_ASSIGN(const auto stream, device_.CreateStream());
  D4R_TRY_ASSIGN(Outcome outcome, replay->Run(*stream));
  report.fault = outcome.stray_write;
  if (options_.against != "none") {
    D4R_TRY_ASSIGN(const Outcome expected, judge_ ? RunOnce(*judge_, launch) : RecordedOutcome(launch));
    report.outputs = Compare(launch, outcome, expected);
  }
  for (const capture::Difference& output : report.outputs) {
    if (output.not_finite > 0 && report.fault.empty()) report.fault = Describe(output, *output.worst);
  }
  for (int run = 0; run < options_.runs; ++run) {
    D4R_TRY_ASSIGN(const float milliseconds, replay->Time(*stream));
    report.milliseconds.insert(std::ranges::upper_bound(report.milliseconds, milliseconds), milliseconds);
  }
  for (size_t i = 0; i < launch.memory.size(); ++i) launch.memory[i].after = std::move(outcome.memory[i]);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<LoadedKernel>> Examiner::LoadReplacement(const std::string& kernel) const {
  if (options_.code.empty()) return nullptr;
  const std::string& backend = device_.info().backend;
  std::error_code ignored;
  fs::path file = fs::absolute(options_.code, ignored);
  if (fs::is_directory(file, ignored))
    file /= kernel + (backend == "hip" ? ".hsaco" : backend == "cuda" ? ".cubin" : ".so");
  if (file.stem() != kernel || !fs::exists(file, ignored)) return nullptr;
  auto loaded = device_.LoadKernel(file);
  if (!loaded.ok()) return capture::BadFile(file, std::string(loaded.status().message()));
  return loaded;
}

absl::StatusOr<LaunchReport> Examiner::Examine(capture::Dump dump) {
  LaunchReport report = {.kernel = dump.kernel};
  const fs::path code = options_.code.empty() ? options_.kernel_dir / device_.info().target : options_.code;
  absl::StatusOr<capture::ForeignOutcome> outcome = ReplayForeign(device_, dump, code, options_.runs);
  if (!outcome.ok()) {
    report.fault = std::string(outcome.status().message());
    return report;
  }
  report.fault = outcome->stray_write;
  report.milliseconds = outcome->milliseconds;
  std::ranges::sort(report.milliseconds);
  for (size_t index = 0; index < dump.allocations.size(); ++index) {
    capture::Allocation& allocation = dump.allocations[index];
    capture::Bytes& result = outcome->memory[index];
    ByteDifference& bytes = report.allocations.emplace_back(ByteDifference{index, result.size()});
    bytes.changed = capture::CompareBytes(result, allocation.before).count;
    bytes.compared = options_.against != "none" && !allocation.after.empty();
    if (bytes.compared) {
      const capture::WrongBytes wrong = capture::CompareBytes(result, allocation.after);
      bytes.different = wrong.count;
      bytes.first = wrong.first;
    }
    allocation.after = std::move(result);
  }
  if (!options_.save.empty()) D4R_TRY(WriteDump(NextFolder(dump.kernel), dump));
  return report;
}

}  // namespace d4r::replay
