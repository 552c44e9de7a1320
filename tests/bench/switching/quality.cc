#include <algorithm>
#include <numeric>

#include "client/ctl/daemon/control.h"
#include "client/ctl/game/game.h"
#include "client/ctl/scoring/scores.h"
#include "client/ctl/scoring/tone.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"
#include "tests/bench/scene_pixels.h"
#include "tests/bench/switching/switching.h"

namespace d4r::ctl {
namespace {

constexpr int kFramesBeforeFirstSwitch = 8;

struct ScoredFrame {
  clip::FrameInfo info;
  clip::FramePixels input;
  clip::Picture toned_reference;
};

// The engine of each frame. Stays of 1, 2, 3 and 4 frames come in turn; the odd number of them in a round
// gives each length to both engines.
std::vector<std::string> Schedule(const SwitchPlan& plan) {
  constexpr std::array kStays = {1, 2, 3, 4, 1};
  std::vector<std::string> engines(kFramesBeforeFirstSwitch, plan.engines[0]);
  for (int i = 1; i <= plan.switches; ++i)
    engines.insert(engines.end(), kStays[i % kStays.size()], plan.engines[i % 2]);
  return engines;
}

ScoredFrame Render(int index, clip::Size render, clip::Size output) {
  const MovingScene scene = {{output.width, output.height}};
  const SceneFrame frame = scene.Render({render.width, render.height}, index);
  return {{.render = render, .jitter = frame.jitter},
          ToPixels(frame),
          clip::ToneCurve().Apply(ToPicture(scene.Reference(index), scene.output, 3))};
}

// The PSNR of each frame.
absl::StatusOr<std::vector<double>> Play(const Daemon& daemon, const std::vector<ScoredFrame>& frames,
                                         const std::vector<std::string>& engines) {
  const GameDesc desc = {.memory = "auto",
                         .max_render = frames[0].info.render,
                         .output = frames[0].toned_reference.size,
                         .measures = false};
  D4R_TRY_ASSIGN(const std::unique_ptr<Game> game, Game::Create(daemon, desc));
  D4R_TRY(game->CreateView(engines[0], D4R_VIEW_DEPTH_INVERTED));
  std::vector<double> scores;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (v1::UseEngineReply reply; i > 0 && engines[i] != engines[i - 1]) {
      D4R_TRY(UseEngine(daemon.socket_dir(), engines[i], 0, reply));
    }
    D4R_TRY(game->WriteInputs(0, frames[i].input));
    D4R_TRY_ASSIGN(const FrameTimes times, game->Upscale(0, frames[i].info));
    if (times.engine != engines[i])
      return absl::InternalError(absl::StrCat("frame ", i, " ran on ", times.engine));
    D4R_TRY_ASSIGN(clip::Picture picture, game->ReadOutput());
    scores.push_back(clip::Psnr(clip::ToneCurve().Apply(std::move(picture)), frames[i].toned_reference));
  }
  return scores;
}

double Mean(const std::vector<double>& values) {
  return Rounded(std::reduce(values.begin(), values.end()) / static_cast<double>(values.size()), 3);
}

}  // namespace

absl::StatusOr<Json> ScoreSwitches(const Daemon& daemon, const SwitchPlan& plan, clip::Size render,
                                   clip::Size output) {
  const std::vector<std::string> schedule = Schedule(plan);
  std::vector<ScoredFrame> frames(schedule.size());
  for (int i = 0; i < std::ssize(frames); ++i) frames[i] = Render(i, render, output);
  D4R_TRY_ASSIGN(const auto first, Play(daemon, frames, std::vector(frames.size(), plan.engines[0])));
  D4R_TRY_ASSIGN(const auto second, Play(daemon, frames, std::vector(frames.size(), plan.engines[1])));
  D4R_TRY_ASSIGN(const auto switching, Play(daemon, frames, schedule));

  // From the first switch on: how far each frame is above the weaker engine's same frame.
  std::vector<double> margins;
  for (size_t i = kFramesBeforeFirstSwitch; i < frames.size(); ++i)
    margins.push_back(switching[i] - std::min(first[i], second[i]));
  const auto worst = std::ranges::min_element(margins);
  return Json{
      {"render", {render.width, render.height}},
      {"output", {output.width, output.height}},
      {"frames", frames.size()},
      {"switches", plan.switches},
      {"mean_psnr",
       {{plan.engines[0], Mean(first)}, {plan.engines[1], Mean(second)}, {"switching", Mean(switching)}}},
      {"worst_margin_db", Rounded(*worst, 3)},
      {"worst_frame", kFramesBeforeFirstSwitch + (worst - margins.begin())},
      {"frames_over_1_db_under", std::ranges::count_if(margins, [](double margin) { return margin < -1; })}};
}

}  // namespace d4r::ctl
