// Times an engine as a game meets it.
#pragma once

#include <string>

#include "client/ctl/reports/reports.h"

namespace d4r::ctl {

inline constexpr int kMaxBenchFrames = 1'000'000;

struct FrameCounts {
  int warm_up;
  int timed;
  int staged;  // a pass of its own, since timing the stages slows the frame
};

// `desc` gives the sizes and the kind of memory.
absl::StatusOr<BenchReport> Measure(const Daemon& daemon, GameDesc desc, const std::string& engine,
                                    const FrameCounts& counts);

}  // namespace d4r::ctl
