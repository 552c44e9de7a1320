#include "client/ctl/reports/conventions.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/ctl/cli/interrupt.h"
#include "client/ctl/scoring/tone.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"

namespace d4r::ctl {
namespace {

using clip::Correction;
using clip::Vec2;

// Of clip::Alignment: well beyond what noise gives, for when the engine cannot be asked.
constexpr double kTellingMismatch = 0.85;
constexpr double kLeastGainDb = 0.25;
constexpr int kMaxTrialFrames = 32;
// A trial that starts within the clip lacks history for so long.
constexpr int kWarmUpFrames = 16;

// In mean PSNR.
absl::StatusOr<double> GainOf(const Correction& correction, const clip::Clip& clip, clip::Inputs inputs,
                              const std::vector<FrameScores>& scores, const Upscaler& upscale) {
  const int last = scores.back().frame;
  const int first = std::max(0, last + 1 - kMaxTrialFrames);
  auto scored =
      std::ranges::lower_bound(scores, first == 0 ? 0 : first + kWarmUpFrames, {}, &FrameScores::frame);
  const auto count = static_cast<double>(scores.end() - scored);
  double gain = 0;
  for (int frame = first; frame <= last; ++frame) {
    D4R_TRY(CheckInterrupt());
    clip::FrameInfo info = correction.Apply(clip.frames[frame]);
    info.reset |= frame == first;
    D4R_TRY_ASSIGN(const clip::FramePixels input, ReadFrame(info, inputs));
    D4R_TRY_ASSIGN(clip::Picture output, upscale(info, input));
    if (frame != scored->frame) continue;
    D4R_TRY_ASSIGN(clip::Picture reference, ReadReference(info));
    const clip::ToneCurve curve = CurveOf(info);
    gain += Psnr(curve.Apply(std::move(output)), curve.Apply(std::move(reference))) -
            scored->methods.back().scores.psnr;
    ++scored;
  }
  return gain / count;
}

std::string Spell(Vec2 pair) { return absl::StrFormat("[%g, %g]", pair[0], pair[1]); }

std::string Describe(const char* what, Vec2 factor) {
  if (factor == Vec2{-1, -1}) return absl::StrCat("its ", what, " negated");
  if (factor == Vec2{-1, 1}) return absl::StrCat("the x of its ", what, " negated");
  if (factor == Vec2{1, -1}) return absl::StrCat("the y of its ", what, " negated");
  return absl::StrCat("its ", what, " scaled by ", Spell(factor));
}

std::string WarningOf(const BetterConventions& better, const clip::Clip& clip,
                      const clip::FileSurvey& survey) {
  const auto& [jitter, motion] = better.correction;
  std::vector<std::string> changes;
  std::string remedy;
  if (jitter != Vec2{1, 1}) changes.push_back(Describe("jitter", jitter));
  if (jitter == Vec2{0, 0}) remedy = "; if the vectors include the jitter, set \"motion_jittered\": true";
  if (motion != Vec2{1, 1}) changes.push_back(Describe("motion", motion));
  if (motion != Vec2{1, 1} && !clip.frames[0].raw) {
    Vec2 scale = better.correction.Apply(clip.frames[0]).motion_scale;
    if (survey.turns_motion) scale[1] = -scale[1];
    absl::StrAppend(&remedy, "; set \"motion_scale\": ", Spell(scale));
  }
  return absl::StrCat(clip.path.string(), ": ",
                      better.gain_db ? absl::StrFormat("scores %.2f dB better", *better.gain_db)
                                     : "its frames line up better",
                      " with ", absl::StrJoin(changes, " and "), remedy);
}

}  // namespace

absl::StatusOr<std::optional<BetterConventions>> CheckConventions(const clip::Clip& clip, clip::Inputs inputs,
                                                                  const clip::FileSurvey& survey,
                                                                  const std::vector<FrameScores>& scores,
                                                                  const Upscaler& upscale) {
  D4R_TRY_ASSIGN(const clip::Alignment alignment, FindBestAlignment(clip, inputs));
  // Motion does not touch the first frame's score.
  const bool can_try = upscale && !scores.empty() && (scores.back().frame > 0 || clip.frames.size() == 1);
  if (alignment.best == Correction() || (!can_try && alignment.mismatch > kTellingMismatch))
    return std::nullopt;
  BetterConventions better = {.correction = alignment.best};
  if (can_try) {
    D4R_TRY_ASSIGN(const double gain, GainOf(alignment.best, clip, inputs, scores, upscale));
    if (gain < kLeastGainDb) return std::nullopt;
    better.gain_db = gain;
  }
  better.warning = WarningOf(better, clip, survey);
  return better;
}

Json ToJson(const std::optional<BetterConventions>& better) {
  if (!better) return nullptr;
  const auto factors = [](Vec2 pair) { return Json{Rounded(pair[0], 8), Rounded(pair[1], 8)}; };
  return {{"jitter", factors(better->correction.jitter)},
          {"motion", factors(better->correction.motion)},
          {"gain_db", better->gain_db ? Json(Rounded(*better->gain_db, 3)) : Json()}};
}

}  // namespace d4r::ctl
