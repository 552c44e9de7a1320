#include <atomic>
#include <chrono>
#include <future>
#include <random>
#include <thread>

#include "client/ctl/daemon/control.h"
#include "client/ctl/game/bench_scene.h"
#include "client/ctl/game/game.h"
#include "client/ctl/reports/percentiles.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "tests/bench/switching/switching.h"

namespace d4r::ctl {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kWarmUpFrames = 20;
constexpr int kFramesBetweenSwitches = 3;

struct Pass {
  std::vector<double> round_trip_ms;
  std::vector<double> device_ms;
  std::vector<std::string> engines;
  int lost_frames = 0;  // that were not neural
};

// Sends frames at a steady rate. After a late one it does not hurry.
class PacedGame {
 public:
  PacedGame(Game& game, int rate) : game_(game), period_(Clock::duration(std::chrono::seconds(1)) / rate) {}

  void Play(Pass& pass) {
    std::this_thread::sleep_until(due_);
    due_ = std::max(due_ + period_, Clock::now());
    const int set = frames_ % kBenchSceneFrames;
    if (const auto times = game_.Upscale(set, BenchFrameInfo(set, game_.setup().render)); times.ok()) {
      pass.round_trip_ms.push_back(times->round_trip_ms);
      pass.device_ms.push_back(times->device_ms);
      pass.engines.push_back(times->engine);
    } else {
      ++pass.lost_frames;
    }
    ++frames_;
    frames_.notify_all();
  }

  Pass Play(int frames) {
    Pass pass;
    for (int i = 0; i < frames; ++i) Play(pass);
    return pass;
  }

  // For another thread. Returns at a random point of the period after them, as a user's command would come.
  void AwaitFrames(int frames, std::mt19937& random) const {
    for (int seen = frames_, until = seen + frames; seen < until; seen = frames_) frames_.wait(seen);
    std::this_thread::sleep_for(period_ * std::uniform_real_distribution()(random));
  }

 private:
  Game& game_;
  const Clock::duration period_;
  Clock::time_point due_;
  std::atomic<int> frames_ = 0;
};

absl::Status Use(const Daemon& daemon, const std::string& engine) {
  v1::UseEngineReply reply;
  return UseEngine(daemon.socket_dir(), engine, 0, reply);
}

// The view must be on the second engine. Gives the time that each call took.
absl::StatusOr<std::vector<double>> SwitchBackAndForth(const Daemon& daemon, const SwitchPlan& plan,
                                                       const PacedGame& game) {
  std::mt19937 random(plan.switches);
  std::vector<double> call_ms;
  for (int i = 0; i < plan.switches; ++i) {
    game.AwaitFrames(kFramesBetweenSwitches, random);
    const Clock::time_point start = Clock::now();
    D4R_TRY(Use(daemon, plan.engines[i % 2]));
    call_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  game.AwaitFrames(kFramesBetweenSwitches, random);
  return call_ms;
}

Json Summarize(const std::vector<double>& times) {
  const Percentiles percentiles = PercentilesOf(times);
  return {{"p50", Rounded(percentiles.p50, 4)},
          {"p99", Rounded(percentiles.p99, 4)},
          {"max", Rounded(std::ranges::max(times), 4)}};
}

Json Summarize(const Pass& pass) {
  return {{"frames", std::ssize(pass.engines) + pass.lost_frames},
          {"lost_frames", pass.lost_frames},
          {"round_trip_ms", Summarize(pass.round_trip_ms)},
          {"device_ms", Summarize(pass.device_ms)}};
}

Json Compare(const std::array<Pass, 2>& alone, const Pass& switching, std::vector<double> Pass::* times) {
  const double median = std::max(PercentilesOf(alone[0].*times).p50, PercentilesOf(alone[1].*times).p50);
  const auto over_twice = [&](const Pass& pass) {
    return std::ranges::count_if(pass.*times, [&](double ms) { return ms > 2 * median; });
  };
  return {{"slower_median_ms", Rounded(median, 4)},
          {"worst_ratio", Rounded(std::ranges::max(switching.*times) / median, 3)},
          {"frames_over_twice", over_twice(switching)},
          {"frames_over_twice_without_switches", over_twice(alone[0]) + over_twice(alone[1])}};
}

int CountChanges(const std::vector<std::string>& engines) {
  int changes = 0;
  for (size_t i = 1; i < engines.size(); ++i) changes += engines[i] != engines[i - 1] ? 1 : 0;
  return changes;
}

}  // namespace

absl::StatusOr<Json> TimeSwitches(const Daemon& daemon, const SwitchPlan& plan, clip::Size render,
                                  clip::Size output, int rate) {
  const GameDesc desc = {.memory = "auto",
                         .max_render = render,
                         .output = output,
                         .input_sets = kBenchSceneFrames,
                         .measures = false};
  D4R_TRY_ASSIGN(const std::unique_ptr<Game> game, Game::Create(daemon, desc));
  D4R_TRY(game->CreateView(plan.engines[0], D4R_VIEW_DEPTH_INVERTED));
  for (int set = 0; set < kBenchSceneFrames; ++set) {
    D4R_TRY(game->WriteInputs(set, RenderBenchFrame(set, render, clip::Inputs::kClean)));
  }

  PacedGame paced(*game, rate);
  std::array<Pass, 2> alone;
  for (int i = 0; i < 2; ++i) {
    D4R_TRY(Use(daemon, plan.engines[i]));
    paced.Play(kWarmUpFrames);
    alone[i] = paced.Play(plan.switches);
  }
  Pass switching;
  auto switcher = std::async(std::launch::async, [&] { return SwitchBackAndForth(daemon, plan, paced); });
  while (switcher.wait_for(Clock::duration::zero()) != std::future_status::ready) paced.Play(switching);
  D4R_TRY_ASSIGN(const std::vector<double> call_ms, switcher.get());
  if (alone[0].engines.empty() || alone[1].engines.empty() || switching.engines.empty()) {
    return absl::InternalError("every frame of a pass was lost");
  }

  return Json{{"render", {render.width, render.height}},
              {"output", {output.width, output.height}},
              {"memory", game->setup().memory},
              {"rate", rate},
              {"switches_seen", CountChanges(switching.engines)},
              {"switch_call_ms", Summarize(call_ms)},
              {"alone", {{plan.engines[0], Summarize(alone[0])}, {plan.engines[1], Summarize(alone[1])}}},
              {"switching", Summarize(switching)},
              {"round_trip", Compare(alone, switching, &Pass::round_trip_ms)},
              {"device", Compare(alone, switching, &Pass::device_ms)}};
}

}  // namespace d4r::ctl
