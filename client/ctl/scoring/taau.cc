#include "client/ctl/scoring/taau.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "client/ctl/scoring/sampling.h"

namespace d4r::clip {
namespace {

using Color = std::array<float, 3>;

constexpr float kSigma = 0.5f;            // width of a sample's weight, in output pixels
constexpr float kBilinearWeight = 0.02f;  // fills pixels that no sample is near
constexpr float kMaxHistoryWeight = 2;
constexpr float kFade = 1.5f;        // how fast that limit falls with speed, in render pixels
constexpr float kClampBoxScale = 2;  // times the box around the 3x3 neighbours

// YCoCg of x / (1 + x), in which bright samples do not outweigh the rest.
Picture Compress(Picture color, float pre_exposure) {
  for (float& value : color.values) {
    const float x = value > 0 ? std::min(value / pre_exposure, 1e30f) : 0;
    value = x / (1 + x);
  }
  for (size_t i = 0; i < color.values.size(); i += 3) {
    float* pixel = &color.values[i];
    const auto [r, g, b] = Color{pixel[0], pixel[1], pixel[2]};
    std::ranges::copy(Color{(r + 2 * g + b) / 4, (r - b) / 2, (2 * g - r - b) / 4}, pixel);
  }
  return color;
}

Picture Expand(Picture color, float pre_exposure) {
  for (size_t i = 0; i < color.values.size(); i += 3) {
    float* pixel = &color.values[i];
    const auto [luma, co, cg] = Color{pixel[0], pixel[1], pixel[2]};
    std::ranges::copy(Color{luma + co - cg, luma + cg, luma - co - cg}, pixel);
  }
  for (float& value : color.values) {
    const float y = std::clamp(value, 0.0f, 0.999f);
    value = y / (1 - y) * pre_exposure;
  }
  return color;
}

struct WeightedSum {
  Color total = {};
  float weight = 0;

  void Add(const float* color, float color_weight) {
    for (int c = 0; c < 3; ++c) total[c] += color_weight * color[c];
    weight += color_weight;
  }
};

// This frame's samples around the render position (u, v).
WeightedSum Gather(const Picture& color, float u, float v, Vec2 ratio) {
  const int i = static_cast<int>(std::floor(u));
  const int j = static_cast<int>(std::floor(v));
  WeightedSum sum;
  sum.Add(SampleBilinear<3>(color, u, v).data(), kBilinearWeight);
  for (int y = j - 1; y <= j + 1; ++y) {
    for (int x = i - 1; x <= i + 1; ++x) {
      const float dx = (x + 0.5f - u) * ratio[0];
      const float dy = (y + 0.5f - v) * ratio[1];
      sum.Add(Fetch(color, x, y), std::exp(-(dx * dx + dy * dy) / (2 * kSigma * kSigma)));
    }
  }
  return sum;
}

Color ClampToNeighbours(Color old, const Picture& color, int i, int j) {
  for (int c = 0; c < 3; ++c) {
    float low = color.At(i, j)[c];
    float high = low;
    for (int y = j - 1; y <= j + 1; ++y) {
      for (int x = i - 1; x <= i + 1; ++x) {
        low = std::min(low, Fetch(color, x, y)[c]);
        high = std::max(high, Fetch(color, x, y)[c]);
      }
    }
    const float middle = (low + high) / 2;
    const float reach = kClampBoxScale * (high - low) / 2;
    old[c] = std::clamp(old[c], middle - reach, middle + reach);
  }
  return old;
}

}  // namespace

Taau::Taau(const Clip& clip) : depth_inverted_(clip.depth_inverted), motion_jittered_(clip.motion_jittered) {}

// The motion of the nearest surface in each 3x3, in render pixels and free of jitter.
Picture Taau::NearestMotion(const FrameInfo& frame, const FramePixels& pixels) const {
  const float nearer = depth_inverted_ ? 1 : -1;
  Picture motion(frame.render, 2);
  for (int j = 0; j < frame.render.height; ++j) {
    for (int i = 0; i < frame.render.width; ++i) {
      const float* vector = pixels.motion.At(i, j);
      float nearest = -INFINITY;
      for (int x = i - 1; x <= i + 1 && !pixels.depth.values.empty(); ++x) {
        for (int y = j - 1; y <= j + 1; ++y) {
          if (const float nearness = nearer * *Fetch(pixels.depth, x, y); nearness > nearest) {
            nearest = nearness;
            vector = Fetch(pixels.motion, x, y);
          }
        }
      }
      for (int axis = 0; axis < 2; ++axis) {
        const float jitter_change = motion_jittered_ ? frame.jitter[axis] - last_jitter_[axis] : 0;
        motion.At(i, j)[axis] = vector[axis] * frame.motion_scale[axis] + jitter_change;
      }
    }
  }
  return motion;
}

Picture Taau::Upscale(const FrameInfo& frame, const FramePixels& pixels) {
  const Picture color = Compress(pixels.color, frame.pre_exposure);
  const Picture motion = NearestMotion(frame, pixels);
  const Vec2 ratio = {static_cast<float>(frame.output.width) / frame.render.width,
                      static_cast<float>(frame.output.height) / frame.render.height};
  const bool has_history = !history_.values.empty() && !frame.reset;
  const Vec2 to_old = {static_cast<float>(history_.size.width) / frame.output.width,
                       static_cast<float>(history_.size.height) / frame.output.height};
  Picture history(frame.output, 3);
  Picture weight(frame.output, 1);
  for (int y = 0; y < frame.output.height; ++y) {
    for (int x = 0; x < frame.output.width; ++x) {
      const float u = (x + 0.5f) / ratio[0] + frame.jitter[0];
      const float v = (y + 0.5f) / ratio[1] + frame.jitter[1];
      WeightedSum sum = Gather(color, u, v, ratio);

      const int i = std::clamp(static_cast<int>(u), 0, frame.render.width - 1);
      const int j = std::clamp(static_cast<int>(v), 0, frame.render.height - 1);
      const float* vector = motion.At(i, j);
      const float old_x = (x + 0.5f + vector[0] * ratio[0]) * to_old[0];
      const float old_y = (y + 0.5f + vector[1] * ratio[1]) * to_old[1];
      if (has_history && old_x > 0 && old_x < history_.size.width && old_y > 0 &&
          old_y < history_.size.height) {
        const Color old = ClampToNeighbours(SampleCatmullRom<3>(history_, old_x, old_y), color, i, j);
        const float limit = kMaxHistoryWeight / (1 + kFade * std::hypot(vector[0], vector[1]));
        sum.Add(old.data(), std::min(SampleBilinear<1>(weight_, old_x, old_y)[0], limit));
      }
      for (int c = 0; c < 3; ++c) history.At(x, y)[c] = sum.total[c] / sum.weight;
      *weight.At(x, y) = sum.weight;
    }
  }
  history_ = std::move(history);
  weight_ = std::move(weight);
  last_jitter_ = frame.jitter;
  return Expand(history_, frame.pre_exposure);
}

}  // namespace d4r::clip
