#include <cmath>
#include <limits>

#include "kernels/ops/temporal_rules.h"
#include "kernels/reference/quad.h"

namespace d4r::reference {
namespace {

struct Motion {
  float x, y;
};

Motion DilatedMotion(const FrontOp& op, const Neighborhood& near) {
  int best = std::numeric_limits<int>::min();
  for (int tap = 0; tap < 9; ++tap) {
    best = std::max(best, BitCast<int>(Abs(near.taps[tap][3])) + ClaimOfTap(near.phase_x, tap % 3, 0) +
                              ClaimOfTap(near.phase_y, tap / 3, 2));
  }
  const Extent render = op.sampling.render;
  const int x = std::clamp(near.center_x + (best & 3) - 1, 0, render.width - 1);
  const int y = std::clamp(near.center_y + (best >> 2 & 3) - 1, 0, render.height - 1);
  return At<const Motion>(op.vectors)[y * render.width + x];
}

// Beyond the sides the outermost pair of pixels repeats, so that kernels can load by pairs.
Vector LoadHistory(const Plane& history, int x, int y) {
  return history.Load(2 * std::clamp(x >> 1, 0, history.size.width / 2 - 1) + (x & 1), y);
}

std::array<Vector, 4> WarpColor(const Plane& history, int quad_x, int quad_y, Motion motion, float scale) {
  const int left = 2 * quad_x + static_cast<int>(std::floor(motion.x));
  const int top = 2 * quad_y + static_cast<int>(std::floor(motion.y));
  float across[kHistoryTaps];
  float down[kHistoryTaps];
  HistoryFilter(motion.x - std::floor(motion.x), across);
  HistoryFilter(motion.y - std::floor(motion.y), down);

  Vector low(4, kLargestHalf);
  Vector high(4, 0);
  for (int i = 0; i < 9; ++i) {
    const Vector texel = LoadHistory(history, left + i % 3, top + i / 3);
    for (int c = 0; c < 4; ++c) {
      low[c] = std::min(low[c], texel[c]);
      high[c] = std::max(high[c], texel[c]);
    }
  }

  std::array<Vector, 4> pixels;
  for (int p = 0; p < 4; ++p) {
    Vector sum(4);
    for (int j = 0; j < kHistoryTaps; ++j) {
      for (int i = 0; i < kHistoryTaps; ++i) {
        const Vector texel = LoadHistory(history, left + p % 2 + i - 2, top + p / 2 + j - 2);
        for (int c = 0; c < 4; ++c) sum[c] += across[i] * down[j] * texel[c];
      }
    }
    for (int c = 0; c < 4; ++c) {
      // Room to restore a thin line's peak, but no rings around a highlight; flat stays exactly flat.
      const float slack = 0.5F * (high[c] - low[c]);
      sum[c] = std::clamp(sum[c], std::max(low[c] - slack, 0.5F * low[c]), high[c] + slack);
      sum[c] = std::min(sum[c] * (c < 3 ? scale : 1), kLargestEncoded);
    }
    pixels[p] = sum;
  }
  return pixels;
}

Vector WarpMemory(const Plane& memory, int quad_x, int quad_y, Motion motion, float depth) {
  const float left = std::floor(0.5F * motion.x);
  const float top = std::floor(0.5F * motion.y);
  const float across = 0.5F * motion.x - left;
  const float down = 0.5F * motion.y - top;
  Vector sum(4);
  for (int i = 0; i < 4; ++i) {
    const Vector texel =
        memory.Load(quad_x + static_cast<int>(left) + i % 2, quad_y + static_cast<int>(top) + i / 2);
    const float weight = (i % 2 == 0 ? 1 - across : across) * (i / 2 == 0 ? 1 - down : down);
    for (int c = 0; c < 4; ++c) sum[c] += weight * texel[c];
  }
  sum[3] = std::clamp(8 * (sum[3] - depth) / (sum[3] + depth + 1e-4F), -1.F, 1.F);
  return sum;
}

Vector DescribeQuad(const FrontOp& op, int quad_x, int quad_y) {
  const QuadPlanes history(op.history, op.sampling.tokens);
  const QuadPlanes warped(op.warped, op.sampling.tokens);
  const Neighborhood near(op.samples, op.sampling, quad_x, quad_y);
  const Motion motion = DilatedMotion(op, near);
  const float was_x = static_cast<float>(2 * quad_x + 1) + motion.x;
  const float was_y = static_cast<float>(2 * quad_y + 1) + motion.y;

  WarpedQuad quad = {{Vector(4), Vector(4), Vector(4), Vector(4)}, Vector(4)};
  if (op.reset == 0 && was_x >= 0 && was_y >= 0 && was_x <= static_cast<float>(history.color.size.width) &&
      was_y <= static_cast<float>(history.color.size.height)) {
    quad.pixels = WarpColor(history.color, quad_x, quad_y, motion, At<FrameState>(op.state)->history_scale);
    quad.memory = WarpMemory(history.memory, quad_x, quad_y, motion, near.high[3]);
    for (int c = 0; c < 3; ++c) quad.memory[c] *= op.memory_scale;
  }
  for (int p = 0; p < 4; ++p) warped.color.Store(2 * quad_x + p % 2, 2 * quad_y + p / 2, quad.pixels[p]);
  warped.memory.Store(quad_x, quad_y, quad.memory);

  Vector features = Features(near, LoadWarped(warped, quad_x, quad_y));
  const float across = motion.x - std::floor(motion.x);
  const float down = motion.y - std::floor(motion.y);
  features.back() = op.reset != 0 ? 0 : 2 * (across * (1 - across) + down * (1 - down));  // the warp's blur
  return features;
}

}  // namespace

void Run(const FrontOp& op) {
  for (int y = 0; y < 2 * op.sampling.tokens.height; ++y) {
    for (int x = 0; x < 2 * op.sampling.tokens.width; ++x) DescribeQuad(op, x, y);
  }
}

void Run(const FrontOp& op, const FrontWeights& weights) {
  const Plane tokens = TokenPlane(op.tokens, op.sampling, op.kind);
  for (int y = 0; y < tokens.size.height; ++y) {
    for (int x = 0; x < tokens.size.width; ++x) {
      Vector joined;
      for (int quad = 0; quad < 4; ++quad) {
        const Vector hidden = Relu(Apply(weights.quad, DescribeQuad(op, 2 * x + quad % 2, 2 * y + quad / 2)));
        joined.insert(joined.end(), hidden.begin(), hidden.end());
      }
      tokens.Store(x, y, Apply(weights.embed, joined));
    }
  }
}

}  // namespace d4r::reference
