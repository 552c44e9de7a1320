// What switching between two engines costs a running game, in time and in quality.
#pragma once

#include <array>
#include <string>

#include "absl/status/statusor.h"
#include "client/ctl/cli/json_output.h"
#include "client/ctl/daemon/daemon.h"
#include "proto/clip/picture.h"

namespace d4r::ctl {

struct SwitchPlan {
  std::array<std::string, 2> engines;
  int switches = 0;
};

// A game sends `rate` frames a second, first to each engine alone, then while another thread switches.
absl::StatusOr<Json> TimeSwitches(const Daemon& daemon, const SwitchPlan& plan, clip::Size render,
                                  clip::Size output, int rate);

// Scores one moving scene three times: on each engine alone, and with a switch after every 1 to 4 frames.
absl::StatusOr<Json> ScoreSwitches(const Daemon& daemon, const SwitchPlan& plan, clip::Size render,
                                   clip::Size output);

}  // namespace d4r::ctl
