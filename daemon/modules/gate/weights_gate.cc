#include "daemon/modules/gate/weights_gate.h"

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "daemon/loop/log.h"
#include "daemon/modules/gate/module_report.h"
#include "daemon/modules/gate/weights_copy.h"
#include "daemon/selftest/child.h"
#include "engines/selftest/quality.h"
#include "kernels/reference/reference.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using std::chrono::seconds;

constexpr seconds kDefaultTimeout(60);
// Weights of all zeros gain over 3 dB, from the history alone. Random ones that leave a picture gain under 1.
constexpr double kLeastGainDb = 1.5;
constexpr char kScoresWord[] = "d4r-scores";

absl::StatusOr<SharedWeights> Read(const ModuleOrder& order) {
  for (const auto& [given, option] : {std::pair(!order.captures.empty(), "--captures"),
                                      {order.allow_inexact, "--allow-inexact"},
                                      {order.benchmark, "--benchmark"}}) {
    if (given)
      return absl::InvalidArgumentError(absl::StrCat(option, " is for kernels, and these are weights"));
  }
  D4R_TRY_ASSIGN(WeightFile file, WeightFile::Open(order.folder, ""));
  D4R_TRY(LoadEngine(*reference::MakeDevice(), file).status());  // which reads every tensor
  return std::make_shared<const Weights>(std::move(file), /*is_own=*/true);
}

// A runtime may print lines of its own.
absl::StatusOr<selftest::Quality> ReadScores(const ChildOutcome& child, seconds timeout) {
  for (const absl::string_view line : absl::StrSplit(child.out, '\n')) {
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
    if (selftest::Quality quality; words.size() == 3 && words[0] == kScoresWord &&
                                   absl::SimpleAtod(words[1], &quality.engine_db) &&
                                   absl::SimpleAtod(words[2], &quality.plain_db)) {
      return quality;
    }
  }
  return absl::InternalError(absl::StrCat(
      child.timed_out     ? absl::StrCat("the time limit of ", timeout.count(), " s (--timeout) ran out")
      : child.signal != 0 ? absl::StrCat("the check was ended by a signal (", strsignal(child.signal), ")")
                          : "the check gave no result",
      LastWords(child)));
}

// Returns the step's detail.
absl::StatusOr<std::string> JudgePictures(const Weights& weights, std::vector<std::string> command,
                                          seconds timeout, const std::atomic<bool>& cancelled) {
  D4R_TRY_ASSIGN(const WeightsCopy copy, WeightsCopy::Of(weights));
  command.push_back("--check-weights=" + copy.path);
  D4R_TRY_ASSIGN(const ChildOutcome child, RunChild(command, timeout, &cancelled));
  D4R_TRY_ASSIGN(const selftest::Quality quality, ReadScores(child, timeout));
  std::string scores = absl::StrFormat("they score %.1f dB on a moving scene, and plain scaling %.1f dB",
                                       quality.engine_db, quality.plain_db);
  if (quality.engine_db >= quality.plain_db + kLeastGainDb) return scores;
  return absl::DataLossError(absl::StrCat(weights.path, ": these weights ruin the picture: ", scores,
                                          ", which they must beat by ", kLeastGainDb));
}

}  // namespace

bool NamesWeights(const fs::path& module) {
  std::error_code ignored;
  return fs::exists(module, ignored) ? !fs::is_directory(module, ignored)
                                     : module.extension() == ".safetensors";
}

ModuleCheck CheckWeights(const SelfTester::Options& options, const DeviceInfo& device, int cpu_threads,
                         const ModuleOrder& order, const std::atomic<bool>& cancelled) {
  const auto start = std::chrono::steady_clock::now();
  ModuleReport report = {.folder = Printable(order.folder.string(), PATH_MAX),
                         .backend = device.backend,
                         .device = device.name,
                         .target = device.target,
                         .driver_version = device.driver_version,
                         .finished = true,
                         .passed = true,
                         .steps = {{"description", "passed", "every tensor is there, and finite"}}};
  const absl::StatusOr<SharedWeights> weights = Read(order);
  absl::Status status = weights.status();
  if (weights.ok()) {
    report.weights = (*weights)->sha256;
    report.id = report.weights.substr(0, 2 * sizeof(uint64_t));
    report.engine = (*weights)->file.engine();
    std::vector<std::string> command = SelfTester::CommandOn(device, options);
    command.push_back(absl::StrCat("--threads=", cpu_threads));
    const absl::StatusOr<std::string> detail = JudgePictures(
        **weights, command, order.timeout != seconds(0) ? order.timeout : kDefaultTimeout, cancelled);
    report.steps.push_back({"picture", "passed", detail.value_or("")});
    status = detail.status();
  }
  if (!status.ok()) {
    report.Fail(std::string(status.message()));
    Log(report.reason);
  }
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return {.passed = report.passed,
          .report = ToJson(report),
          .info = {.id = report.id,
                   .folder = report.folder,
                   .engine = report.engine,
                   .exact = false,
                   .weights = report.weights},
          .weights = weights.value_or(nullptr)};
}

absl::Status PrintWeightsScores(const fs::path& file, Device& device) {
  D4R_TRY_ASSIGN(const WeightFile weights, WeightFile::Open(file, ""));
  D4R_TRY_ASSIGN(const auto engine, LoadEngine(device, weights));
  D4R_TRY_ASSIGN(const EngineInfo* info, FindEngine(weights.engine()));
  D4R_TRY_ASSIGN(const selftest::Quality quality, selftest::MeasureQuality(device, *engine, *info));
  std::printf("\n%s %f %f\n", kScoresWord, quality.engine_db, quality.plain_db);
  // Before the device is closed, which may hang.
  return std::fflush(stdout) == 0 ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot print the scores");
}

}  // namespace d4r
