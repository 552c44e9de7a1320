#include "daemon/selftest/engine_check.h"

#include "kernels/backends/open_device.h"
#include "kernels/reference/reference.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using selftest::Pictures;

absl::StatusOr<Pictures> Play(const EngineInfo& info, Device& device, const std::filesystem::path& weights) {
  D4R_TRY_ASSIGN(const auto engine, LoadEngine(info.name, device, weights));
  return selftest::PlaySequence(device, *engine, info);
}

absl::StatusOr<Pictures> PlayOnPeer(const EngineInfo& info, const DeviceInfo& tested,
                                    const std::filesystem::path& weights) {
  if (!tested.is_gpu) return Play(info, *reference::MakeDevice(), weights);
  D4R_TRY_ASSIGN(const OpenedDevice cpu, OpenDevice({.backend = "cpu"}));
  return Play(info, *cpu.device, weights);
}

// A game may hold most of the card's memory, and a small card still serves small frames.
absl::Status CheckLargeFrame(Device& device, Engine& engine, int lines, Verdict& verdict) {
  absl::Status status = CheckLaunches(device, engine, selftest::LargeProbe(lines), verdict.launches);
  if (!absl::IsResourceExhausted(status) || lines / 2 < selftest::kFewestLines) return status;
  return CheckLargeFrame(device, engine, lines / 2, verdict);
}

// Goes on after a wrong result, so that the report has every figure.
absl::Status Check(const EngineInfo& info, Device& device, const std::filesystem::path& weights,
                   int large_lines, const Pictures& expected, Verdict& verdict) {
  D4R_TRY_ASSIGN(const auto engine, LoadEngine(info.name, device, weights));
  D4R_TRY_ASSIGN(const Pictures pictures, selftest::PlaySequence(device, *engine, info));
  const absl::StatusOr<selftest::Agreement> agreement = selftest::Compare(pictures, expected);
  if (agreement.ok()) verdict.agreement = *agreement;

  absl::Status ran = CheckLaunches(device, *engine, selftest::kSmallProbe, verdict.launches);
  if (ran.ok() && info.one_pass)
    ran = CheckLaunches(device, *engine, selftest::kUsualRatioProbe, verdict.launches);
  if (ran.ok()) ran = CheckLaunches(device, *engine, selftest::kOptionsProbe, verdict.launches);
  if (ran.ok()) ran = CheckLargeFrame(device, *engine, large_lines, verdict);

  D4R_TRY(selftest::Judge(verdict.launches));
  D4R_TRY(agreement.ok() ? selftest::Judge(*agreement, info) : agreement.status());
  return ran;
}

}  // namespace

Verdict CheckEngine(const EngineInfo& info, Device& device, const std::filesystem::path& weights_dir,
                    int large_lines) {
  Verdict verdict = {.engine = std::string(info.name), .tolerance = selftest::Tolerance(info)};
  const std::filesystem::path weights = DefaultWeights(info, device.info(), weights_dir);  // for the peer too
  const absl::StatusOr<Pictures> expected = PlayOnPeer(info, device.info(), weights);
  const absl::Status status =
      expected.ok() ? Check(info, device, weights, large_lines, *expected, verdict) : expected.status();
  verdict.reason = std::string(status.message());
  if (expected.ok() && !absl::IsResourceExhausted(status)) {
    verdict.result = status.ok() ? Verdict::Result::kPassed : Verdict::Result::kFailed;
  }
  return verdict;
}

}  // namespace d4r
