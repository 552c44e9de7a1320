// The statistics of step 4. Medians, since a game on the same device makes some runs far too slow.
#pragma once

#include <array>
#include <string>

#include "daemon/modules/gate/module_report.h"

namespace d4r {

inline constexpr int kTimedPairs = 64;

struct TimedPair {
  double baseline_ms = 0, module_ms = 0;
};
using TimedPairs = std::array<TimedPair, kTimedPairs>;

ModuleReport::Timing Summarize(const std::string& layer, const TimedPairs& pairs);

}  // namespace d4r
