#include "kernels/reference/quad.h"

namespace d4r::reference {
namespace {

// Beyond the sides the outermost pair of pixels repeats, so that kernels can load by pairs.
Texel LoadColor(const QuadPlanes& history, int x, int y) {
  return history.Color(2 * std::clamp(x >> 1, 0, history.quads.width - 1) + (x & 1), y);
}

Texel WarpPixel(const QuadPlanes& history, int quad_x, int quad_y, int pixel, Motion motion, float scale) {
  const int left = 2 * quad_x + ToWhole(Floor(motion.x));
  const int top = 2 * quad_y + ToWhole(Floor(motion.y));
  Texel low = LoadColor(history, left, top);
  Texel high = low;
  for (int i = 1; i < 9; ++i) {
    const Texel texel = LoadColor(history, left + i % 3, top + i / 3);
    low = Lower(low, texel);
    high = Higher(high, texel);
  }

  const HistoryFilter across = FilterAt(Fraction(motion.x));
  const HistoryFilter down = FilterAt(Fraction(motion.y));
  Texel sum = {};
  for (int j = 0; j < kHistoryTaps; ++j) {
    for (int i = 0; i < kHistoryTaps; ++i) {
      sum = AddScaled(sum, LoadColor(history, left + pixel % 2 + i - 2, top + pixel / 2 + j - 2),
                      across.weight[i] * down.weight[j]);
    }
  }
  return BoundWarped(sum, low, high, scale);
}

Texel WarpMemory(const QuadPlanes& history, int quad_x, int quad_y, Motion motion) {
  const int left = quad_x + ToWhole(Floor(0.5F * motion.x));
  const int top = quad_y + ToWhole(Floor(0.5F * motion.y));
  const auto row = [&](int y) {
    return MixMemory(history.Memory(left, y), history.Memory(left + 1, y), motion.x);
  };
  return MixMemory(row(top), row(top + 1), motion.y);
}

QuadFeatures WarpAndDescribe(const FrontOp& op, int quad_x, int quad_y) {
  const QuadPlanes history(op.history, op.sampling.tokens);
  const QuadPlanes warped(op.warped, op.sampling.tokens);
  const Neighborhood near = WithRange(ReadTaps(op.samples, op.sampling, quad_x, quad_y));
  const Motion motion = ReadMotion(op.vectors, op.sampling.render, near.taps);

  QuadHistory quad = {};
  if (op.reset == 0 && WasOnScreen(quad_x, motion.x, history.pixels.width) &&
      WasOnScreen(quad_y, motion.y, history.pixels.height)) {
    const float scale = At<FrameState>(op.state)->history_scale;
    for (int p = 0; p < 4; ++p) quad.pixels[p] = WarpPixel(history, quad_x, quad_y, p, motion, scale);
    quad.memory =
        FinishMemory(WarpMemory(history, quad_x, quad_y, motion), DepthOf(near), op.memory_scale != 0);
  }
  warped.Store(quad_x, quad_y, quad);

  QuadFeatures features = DescribeQuad(near, warped.Load(quad_x, quad_y));
  features.range_or_blur = op.reset != 0 ? 0 : WarpBlur(motion.x, motion.y);
  return features;
}

}  // namespace

void Run(const FrontOp& op) {
  for (int y = 0; y < QuadGrid(op.sampling).height; ++y) {
    for (int x = 0; x < QuadGrid(op.sampling).width; ++x) WarpAndDescribe(op, x, y);
  }
}

void Run(const FrontOp& op, const FrontWeights& weights) {
  const Plane tokens = TokenPlane(op.tokens, op.sampling, op.kind);
  for (int y = 0; y < tokens.size.height; ++y) {
    for (int x = 0; x < tokens.size.width; ++x) {
      Vector joined;
      for (int quad = 0; quad < 4; ++quad) {
        const Vector hidden =
            Relu(ApplyToFeatures(weights.quad, WarpAndDescribe(op, 2 * x + quad % 2, 2 * y + quad / 2)));
        joined.insert(joined.end(), hidden.begin(), hidden.end());
      }
      tokens.Store(x, y, Apply(weights.embed, joined));
    }
  }
}

}  // namespace d4r::reference
