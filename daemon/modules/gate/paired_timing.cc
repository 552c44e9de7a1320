#include "daemon/modules/gate/paired_timing.h"

#include <algorithm>

namespace d4r {
namespace {

using Sample = std::array<double, kTimedPairs>;

// Whatever the distribution, its median lies between the 24th and the 41st of 64 values in 96.7% of samples.
constexpr int kOutsideInterval = 23;
static_assert(kTimedPairs == 64);

// Less than any device's clock can tell.
constexpr double kLeastMs = 1e-6;

Sample Sorted(const TimedPairs& pairs, auto value) {
  Sample sample;
  std::ranges::transform(pairs, sample.begin(), value);
  std::ranges::sort(sample);
  return sample;
}

double Median(const Sample& sorted) { return (sorted[kTimedPairs / 2 - 1] + sorted[kTimedPairs / 2]) / 2; }

}  // namespace

ModuleReport::Timing Summarize(const std::string& layer, const TimedPairs& pairs) {
  const Sample ratios = Sorted(
      pairs, [](const TimedPair& pair) { return pair.module_ms / std::max(pair.baseline_ms, kLeastMs); });
  return {.layer = layer,
          .baseline_ms = Median(Sorted(pairs, &TimedPair::baseline_ms)),
          .module_ms = Median(Sorted(pairs, &TimedPair::module_ms)),
          .ratio = Median(ratios),
          .ratio_low = ratios[kOutsideInterval],
          .ratio_high = ratios[kTimedPairs - 1 - kOutsideInterval]};
}

}  // namespace d4r
