// The daemon is killed under a game, and started again.
#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <random>

#include "proto/clip/errors.h"
#include "tests/bench/service/report.h"
#include "tests/bench/service/stage.h"

namespace d4r::ctl {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kRest(2);
constexpr milliseconds kOutage(300);
constexpr std::chrono::seconds kPatience(60);

struct TimedFrame {
  Clock::time_point start;
  Clock::time_point submitted;
  Clock::time_point end;
  double busy_ms = 0;  // of the wait, which other programs on the same cores do not lengthen
  uint32_t picture = D4R_PICTURE_NONE;
};

struct Outage {
  Clock::time_point killed;
  Clock::time_point restarted;
};

double ThreadBusyMs() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return Milliseconds(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

class Trial {
 public:
  explicit Trial(const Stage& stage) : stage_(stage) {}

  // On the game's thread.
  absl::Status Play() {
    D4R_TRY_ASSIGN(const Stage::Solo solo, stage_.Join());
    for (; !over_; std::this_thread::sleep_for(kRest)) {
      TimedFrame& frame = frames_.emplace_back(TimedFrame{Clock::now()});
      D4R_TRY(solo.track->Submit());
      frame.submitted = Clock::now();
      D4R_TRY(solo.track->Draw());
      const double busy_before = ThreadBusyMs();
      const bool neural = solo.track->Wait().ok();
      frame.busy_ms = ThreadBusyMs() - busy_before;
      frame.end = Clock::now();
      frame.picture = solo.track->result().picture;
      ++(neural ? neural_frames_ : other_frames_);
    }
    return absl::OkStatus();
  }

  absl::Status KillAndRestart(int kills) {
    std::mt19937 random(kills);
    for (int i = 0; i < kills; ++i) {
      D4R_TRY(AwaitOneMore(neural_frames_));
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 50'000));
      D4R_TRY_ASSIGN(const Server server, AskServer(stage_.server.socket_dir));
      const Clock::time_point killed = Clock::now();
      kill(server.pid, SIGKILL);
      D4R_TRY(AwaitOneMore(other_frames_));
      std::this_thread::sleep_for(kOutage);
      outages_.push_back({killed, Clock::now()});
      D4R_TRY(stage_.daemon->Restart());
    }
    return AwaitOneMore(neural_frames_);
  }

  // Once both have ended. The wait for a neural frame is the frame's own time, and does not count.
  std::vector<Figure> Figures() const {
    double longest_submit = 0;
    double first_wait = 0;
    double later_wait = 0;
    double recovery = 0;
    double scaling = 0;
    int without_picture = 0;
    for (const TimedFrame& frame : frames_) {
      longest_submit = std::max(longest_submit, Milliseconds(frame.submitted - frame.start));
      if (frame.picture == D4R_PICTURE_SCALED) scaling = std::max(scaling, frame.busy_ms);
      without_picture += frame.picture == D4R_PICTURE_NONE ? 1 : 0;
    }
    for (const Outage& outage : outages_) {
      auto frame = std::ranges::find_if(frames_, [&](const TimedFrame& one) {
        return one.end > outage.killed && one.picture != D4R_PICTURE_NEURAL;
      });
      first_wait = std::max(first_wait, Milliseconds(frame->end - std::max(frame->submitted, outage.killed)));
      for (++frame; frame->picture != D4R_PICTURE_NEURAL; ++frame) {
        later_wait = std::max(later_wait, Milliseconds(frame->end - frame->submitted));
      }
      recovery = std::max(recovery, Milliseconds(frame->submitted - outage.restarted));
    }
    std::vector<Figure> figures = {{"longest_submit_ms", longest_submit, 100},
                                   {"longest_wait_at_a_kill_ms", first_wait, 100},
                                   {"longest_wait_without_daemon_ms", later_wait, 100},
                                   {"restart_to_neural_ms", recovery, 2000}};
    // In GPU memory the fallback is the game's.
    if (stage_.gpu_memory) return figures;
    figures.push_back({"longest_fallback_cpu_ms", scaling});
    figures.push_back({"frames_without_picture", 1.0 * without_picture, 0});
    return figures;
  }

  void End() { over_ = true; }

 private:
  absl::Status AwaitOneMore(const std::atomic<int>& frames) const {
    const Clock::time_point deadline = Clock::now() + kPatience;
    for (const int before = frames; frames == before; std::this_thread::sleep_for(milliseconds(5))) {
      if (over_ || Clock::now() > deadline)
        return absl::DeadlineExceededError("the game's frames do not change");
    }
    return absl::OkStatus();
  }

  const Stage& stage_;
  std::vector<TimedFrame> frames_;
  std::vector<Outage> outages_;
  std::atomic<int> neural_frames_ = 0;
  std::atomic<int> other_frames_ = 0;
  std::atomic<bool> over_ = false;
};

}  // namespace

absl::StatusOr<Report> MeasureKill(const Arguments& arguments) {
  D4R_TRY_ASSIGN(const int kills, CountOr(arguments, "kills", 5, 10'000));
  D4R_TRY_ASSIGN(const Stage stage, Stage::Open(arguments, {.cpu_output = {3840, 2160}}));
  Trial trial(stage);
  auto game = std::async(std::launch::async, [&] {
    absl::Status played = trial.Play();
    trial.End();
    return played;
  });
  const absl::Status killed = trial.KillAndRestart(kills);
  trial.End();
  D4R_TRY(game.get());
  D4R_TRY(killed);
  return Report{stage.server.device, trial.Figures()};
}

}  // namespace d4r::ctl
