#pragma once

#include <algorithm>
#include <vector>

namespace d4r::ctl {

struct Percentiles {
  double p50 = 0;
  double p99 = 0;
};

// By nearest rank, so each is one of the samples. There must be some.
inline Percentiles PercentilesOf(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto at = [&](size_t percent) { return samples[(samples.size() * percent + 99) / 100 - 1]; };
  return {at(50), at(99)};
}

}  // namespace d4r::ctl
