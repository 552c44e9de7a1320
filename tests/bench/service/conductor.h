// Runs the soak's client processes, and does things to them and to the daemon.
#pragma once

#include <atomic>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tests/bench/service/player.h"
#include "tests/bench/service/report.h"
#include "tests/bench/service/soak.h"

namespace d4r::ctl {

// Starts a program that dies with the calling thread. It inherits `kept_fd`.
pid_t StartProgram(const std::vector<std::string>& command, int kept_fd = -1);

struct SoakPlan {
  int clients = 0;
  uint32_t seed = 0;
  clip::Size largest_output;
  std::string reference_dir;
  std::string module;  // empty: none
  bool allow_inexact = false;
};

// For the main thread.
class Conductor {
 public:
  static absl::StatusOr<std::unique_ptr<Conductor>> Create(const SoakPlan& plan);
  ~Conductor();

  // Ends with no client and no module. With `until_covered` it goes on, for a while, until every kind of
  // event has happened.
  absl::Status PlayRound(const Server& server, Clock::duration time, bool until_covered);

  // Of all rounds.
  std::vector<Figure> Figures(bool is_gpu) const;

 private:
  struct Process {
    std::atomic<pid_t> pid = 0;
    bool doomed = false;
    bool mid_frame = false;  // of its doom
    Clock::time_point resume = Clock::time_point::max();
    // The switching thread's. A client cannot see a switch that another undoes before its next frame, so it
    // is left alone until this step.
    int64_t switchable_at = 0;
  };

  explicit Conductor(const SoakPlan& plan) : plan_(plan), random_(plan.seed), processes_(plan.clients) {}

  void Seat(int seat);
  // Returns how many clients are left.
  absl::StatusOr<int> Tend();
  void Disturb();
  bool Covered(bool is_gpu) const;
  absl::Status SwitchOnce(const Server& server, std::mt19937& random);
  absl::Status SwapModule(const Server& server, Clock::duration stay);

  const SoakPlan plan_;
  std::mt19937 random_;
  int board_fd_ = -1;
  SoakBoard* board_ = nullptr;
  std::vector<Process> processes_;
  int kills_ = 0;
  int kills_mid_frame_ = 0;
  int stops_ = 0;
  bool switch_all_next_ = false;
  std::atomic<int64_t> module_swaps_ = 0;
  std::atomic<int64_t> module_frames_ = 0;
};

}  // namespace d4r::ctl
