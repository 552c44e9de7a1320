#include "client/ctl/scoring/alignment.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "client/ctl/scoring/sampling.h"
#include "client/ctl/scoring/tone.h"
#include "proto/clip/errors.h"

namespace d4r::clip {
namespace {

constexpr size_t kFramePairs = 6;
constexpr size_t kReferencePairs = 3;
constexpr Size kMaxWindow = {960, 540};  // in the middle of a frame
constexpr int kProbesOfPair = 512;
constexpr int kBorder = 3;
constexpr int kLeastSide = 16;
constexpr int kMaxRounds = 3;
constexpr std::array<Vec2, 4> kSigns = {{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}}};
// Added to each difference, so that rounding decides nothing in a flat picture.
constexpr double kLeastDifference = 1e-4;
// A candidate must beat the plainer ones before it by this much.
constexpr double kMargin = 0.98;

struct Probe {
  Vec2 position;  // in the window
  Vec2 motion;    // in render pixels
  float value;
};

// A frame's probes, and another picture that should show the same at position + motion + jitter_shift.
struct Pair {
  std::vector<Probe> probes;
  Picture other;
  Vec2 jitter_shift = {0, 0};
  bool is_reference = false;
};

Rectangle WindowOf(Size render) {
  const Size size = {std::min(render.width, kMaxWindow.width), std::min(render.height, kMaxWindow.height)};
  return {(render.width - size.width) / 2, (render.height - size.height) / 2, size};
}

Picture BlurAlong(const Picture& picture, int step_x, int step_y) {
  constexpr std::array kWeights = {1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f};
  Picture blurred(picture.size, 1);
  for (int y = 0; y < picture.size.height; ++y) {
    for (int x = 0; x < picture.size.width; ++x) {
      for (int i = -2; i <= 2; ++i)
        *blurred.At(x, y) += kWeights[i + 2] * *Fetch(picture, x + i * step_x, y + i * step_y);
    }
  }
  return blurred;
}

// The window's brightness, in render pixels. Unblurred, aliasing would favour any shift that lands between
// pixels.
Picture Brightness(const Picture& color, const FrameInfo& frame) {
  const Rectangle window = WindowOf(frame.render);
  const float step_x = static_cast<float>(color.size.width) / frame.render.width;
  const float step_y = static_cast<float>(color.size.height) / frame.render.height;
  Picture grey(window.size, 1);
  for (int y = 0; y < window.size.height; ++y) {
    for (int x = 0; x < window.size.width; ++x) {
      std::array<float, 3> rgb = {};
      if (color.size == frame.render) {
        std::copy_n(color.At(window.x + x, window.y + y), 3, rgb.begin());
      } else {
        rgb = SampleBilinear<3>(color, (window.x + x + 0.5f) * step_x, (window.y + y + 0.5f) * step_y);
      }
      *grey.At(x, y) = (rgb[0] + 2 * rgb[1] + rgb[2]) / 4;
    }
  }
  return BlurAlong(BlurAlong(CurveOf(frame).Apply(std::move(grey)), 1, 0), 0, 1);
}

// Where the brightness is steepest, since a shift shows most there.
std::array<int, 2> SteepestIn(const Picture& brightness, const Rectangle& cell) {
  std::array<int, 2> place = {cell.x, cell.y};
  float steepest = 0;
  for (int y = cell.y; y < cell.y + cell.size.height; ++y) {
    for (int x = cell.x; x < cell.x + cell.size.width; ++x) {
      const float slope = std::abs(*brightness.At(x + 1, y) - *brightness.At(x - 1, y)) +
                          std::abs(*brightness.At(x, y + 1) - *brightness.At(x, y - 1));
      if (slope <= steepest) continue;
      steepest = slope;
      place = {x, y};
    }
  }
  return place;
}

// One in each cell of a grid.
std::vector<Probe> ProbesOf(const FramePixels& pixels, const FrameInfo& frame) {
  const Rectangle window = WindowOf(frame.render);
  const Picture brightness = Brightness(pixels.color, frame);
  const int step = 1 + static_cast<int>(std::sqrt(static_cast<double>(window.size.pixels()) / kProbesOfPair));
  std::vector<Probe> probes;
  for (int top = kBorder; top + step <= window.size.height - kBorder; top += step) {
    for (int left = kBorder; left + step <= window.size.width - kBorder; left += step) {
      const auto [x, y] = SteepestIn(brightness, {left, top, {step, step}});
      const float* vector = pixels.motion.At(window.x + x, window.y + y);
      const Vec2 motion = {vector[0] * frame.motion_scale[0], vector[1] * frame.motion_scale[1]};
      if (std::isfinite(motion[0]) && std::isfinite(motion[1]))
        probes.push_back({{x + 0.5f, y + 0.5f}, motion, *brightness.At(x, y)});
    }
  }
  return probes;
}

// At most `count` of the frames that `fits`, evenly spread.
template <typename Fits>
std::vector<size_t> Spread(const Clip& clip, size_t count, Fits fits) {
  std::vector<size_t> all;
  for (size_t n = 0; n < clip.frames.size(); ++n) {
    if (Size{kLeastSide, kLeastSide}.FitsIn(clip.frames[n].render) && fits(n)) all.push_back(n);
  }
  std::vector<size_t> chosen(std::min(count, all.size()));
  for (size_t i = 0; i < chosen.size(); ++i) chosen[i] = all[(2 * i + 1) * all.size() / (2 * chosen.size())];
  return chosen;
}

absl::StatusOr<std::vector<Pair>> GatherPairs(const Clip& clip, Inputs inputs) {
  const std::vector<FrameInfo>& frames = clip.frames;
  std::vector<Pair> pairs;
  const auto follows = [&](size_t n) {
    return n > 0 && !frames[n].reset && frames[n].render == frames[n - 1].render;
  };
  for (const size_t n : Spread(clip, kFramePairs, follows)) {
    D4R_TRY_ASSIGN(const FramePixels before, ReadFrame(frames[n - 1], inputs));
    D4R_TRY_ASSIGN(const FramePixels now, ReadFrame(frames[n], inputs));
    Pair& pair = pairs.emplace_back(Pair{ProbesOf(now, frames[n]), Brightness(before.color, frames[n - 1])});
    for (int axis = 0; axis < 2 && !clip.motion_jittered; ++axis)
      pair.jitter_shift[axis] = frames[n - 1].jitter[axis] - frames[n].jitter[axis];
  }
  for (const size_t n :
       Spread(clip, kReferencePairs, [&](size_t n) { return !frames[n].reference.empty(); })) {
    const FrameInfo& frame = frames[n];
    D4R_TRY_ASSIGN(const FramePixels now, ReadFrame(frame, inputs));
    D4R_TRY_ASSIGN(const Picture reference, ReadReference(frame));
    Pair& pair = pairs.emplace_back(
        Pair{ProbesOf(now, frame), Brightness(reference, frame), {-frame.jitter[0], -frame.jitter[1]}, true});
    for (Probe& probe : pair.probes) probe.motion = {0, 0};
  }
  return pairs;
}

double Mismatch(const std::vector<Pair>& pairs, const Correction& correction) {
  double sum = 0;
  for (const Pair& pair : pairs) {
    for (const Probe& probe : pair.probes) {
      const auto place = [&](int axis) {
        return std::clamp<float>(probe.position[axis] + probe.motion[axis] * correction.motion[axis] +
                                     pair.jitter_shift[axis] * correction.jitter[axis],
                                 0, kMaxSide);
      };
      sum += std::abs(SampleBilinear<1>(pair.other, place(0), place(1))[0] - probe.value) + kLeastDifference;
    }
  }
  return sum;
}

// Each sign of each unit, plainest first: output pixels, twice or half, the frame's size, and half of that.
std::vector<Vec2> UsualFactors(const FrameInfo& frame) {
  const auto width = static_cast<float>(frame.render.width);
  const auto height = static_cast<float>(frame.render.height);
  std::vector<Vec2> factors;
  for (const auto& [x, y] : {Vec2{1, 1}, Vec2{frame.output.width / width, frame.output.height / height},
                             Vec2{2, 2}, Vec2{4, 4}, Vec2{width, height}, Vec2{width / 2, height / 2}}) {
    for (const Vec2 unit : {Vec2{x, y}, Vec2{1 / x, 1 / y}}) {
      if (std::ranges::find(factors, unit) != factors.end()) continue;
      for (const Vec2 sign : kSigns) factors.push_back({sign[0] * unit[0], sign[1] * unit[1]});
    }
  }
  return factors;
}

std::vector<Vec2> JitterFactors(const Clip& clip) {
  Vec2 widest = {0, 0};
  for (const FrameInfo& frame : clip.frames)
    widest = {std::max(widest[0], std::abs(frame.jitter[0])), std::max(widest[1], std::abs(frame.jitter[1]))};
  std::vector<Vec2> factors = UsualFactors(clip.frames[0]);
  std::erase_if(factors, [&](Vec2 factor) {
    return std::abs(factor[0]) * widest[0] > 1 || std::abs(factor[1]) * widest[1] > 1;
  });
  // No jitter at all is plainer than a tiny one.
  factors.insert(factors.begin() + kSigns.size(), Vec2{0, 0});
  return factors;
}

// Improves motion and jitter in turn, since each is found more surely once the other is right.
class Search {
 public:
  Search(const Clip& clip, const std::vector<Pair>& pairs)
      : pairs_(pairs), motion_factors_(UsualFactors(clip.frames[0])), jitter_factors_(JitterFactors(clip)) {}

  // From each sign of the jitter, as a wrong motion can make up for a part of a wrong jitter.
  Correction Run() {
    std::vector<Correction> ends;
    for (const Vec2 sign : kSigns) {
      Correction& correction = ends.emplace_back(Correction{.jitter = sign});
      for (int round = 0; round < kMaxRounds; ++round) {
        correction = Best(Varied(correction, &Correction::motion, motion_factors_));
        correction = Best(Varied(correction, &Correction::jitter, jitter_factors_));
      }
    }
    return Best(ends);
  }

 private:
  static std::vector<Correction> Varied(Correction usual, Vec2 Correction::* part,
                                        const std::vector<Vec2>& factors) {
    std::vector<Correction> candidates(factors.size(), usual);
    for (size_t i = 0; i < factors.size(); ++i) candidates[i].*part = factors[i];
    return candidates;
  }

  Correction Best(const std::vector<Correction>& candidates) {
    Correction best;
    double least = INFINITY;
    for (const Correction& candidate : candidates) {
      const auto [mismatch, is_new] = known_.try_emplace({candidate.jitter, candidate.motion});
      if (is_new) mismatch->second = Mismatch(pairs_, candidate);
      if (mismatch->second >= kMargin * least) continue;
      least = mismatch->second;
      best = candidate;
    }
    return best;
  }

  const std::vector<Pair>& pairs_;
  const std::vector<Vec2> motion_factors_;
  const std::vector<Vec2> jitter_factors_;
  std::map<std::pair<Vec2, Vec2>, double> known_;
};

}  // namespace

FrameInfo Correction::Apply(FrameInfo frame) const {
  for (int axis = 0; axis < 2; ++axis) {
    frame.jitter[axis] *= jitter[axis];
    frame.motion_scale[axis] *= motion[axis];
  }
  return frame;
}

absl::StatusOr<Alignment> FindBestAlignment(const Clip& clip, Inputs inputs) {
  D4R_TRY_ASSIGN(std::vector<Pair> pairs, GatherPairs(clip, inputs));
  const Correction best = Search(clip, pairs).Run();
  // They say nothing of motion.
  if (best.jitter == Vec2{1, 1}) std::erase_if(pairs, [](const Pair& pair) { return pair.is_reference; });
  const double as_given = Mismatch(pairs, {});
  return as_given == 0 ? Alignment() : Alignment{best, Mismatch(pairs, best) / as_given};
}

}  // namespace d4r::clip
