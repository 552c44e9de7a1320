// A private daemon and one scene for it, as the options of the timed benchmarks describe them.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proto/command_line/command_line.h"
#include "tests/bench/service/player.h"

namespace d4r::ctl {

// `otherwise` stands in for an option that is not given.
absl::StatusOr<int> CountOr(const Arguments& arguments, const char* option, int otherwise, int most);

struct Stage {
  struct Options {
    clip::Size gpu_output = {3840, 2160};
    clip::Size cpu_output = {128, 72};
    const char* metrics = "off";
  };

  // A player with one view, after its first frame.
  struct Solo {
    std::unique_ptr<Player> player;
    std::unique_ptr<Track> track;
  };

  // On the main thread.
  static absl::StatusOr<Stage> Open(const Arguments& arguments, const Options& options);

  absl::StatusOr<Solo> Join() const;

  std::unique_ptr<PrivateDaemon> daemon;
  Server server;
  std::string engine;
  bool gpu_memory = false;
  std::optional<Footage> footage;
};

// Plays frames for `time`, with `rest` between them, and adds the round trip of each to `round_trip_ms`.
absl::Status TimeFrames(Track& track, Clock::duration time, Clock::duration rest,
                        std::vector<double>& round_trip_ms);

// Repeats `work` on a thread of its own, at most once in each `period`, until it fails or Stop.
class Background {
 public:
  Background(Clock::duration period, std::function<absl::Status()> work);

  bool failed() const { return failed_; }
  // Gives how often it ran.
  absl::StatusOr<int> Stop();

 private:
  absl::Status status_;
  std::atomic<bool> failed_ = false;
  int runs_ = 0;
  std::jthread thread_;
};

}  // namespace d4r::ctl
