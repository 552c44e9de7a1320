// AlphaOp for one quad, the same code on every back end. Alpha takes the colour's motion and the colour's
// warp. In place of the network's controls it has fixed ones.
#pragma once

#include "kernels/ops/temporal_rules.h"

namespace d4r {
namespace alpha_detail {

#define D4R_RULE D4R_INLINE
#include "kernels/ops/math/scalar/alpha-inl.h"
#undef D4R_RULE

D4R_INLINE QuadAlpha WarpAlpha(const AlphaOp& op, int quad_x, int quad_y, Motion motion) {
  const int left = 2 * quad_x + ToWhole(Floor(motion.x)) - 2;
  const int top = 2 * quad_y + ToWhole(Floor(motion.y)) - 2;
  const HistoryFilter across = FilterAt(Fraction(motion.x));
  const HistoryFilter down = FilterAt(Fraction(motion.y));
  QuadAlpha warped = {};
  D4R_UNROLL_RULE for (int row = 0; row <= kHistoryTaps; ++row) {
    float sums[2] = {};
    D4R_UNROLL_RULE for (int i = 0; i <= kHistoryTaps; ++i) {
      const float old =
          HalfToFloat(At<const uint16_t>(op.previous)[NearestIndex(op.sampling.output, left + i, top + row)]);
      if (i < kHistoryTaps) sums[0] += across.weight[i] * old;
      if (i > 0) sums[1] += across.weight[i - 1] * old;
    }
    D4R_UNROLL_RULE for (int x = 0; x < 2; ++x) {
      if (row < kHistoryTaps) warped.pixels[x] += down.weight[row] * sums[x];
      if (row > 0) warped.pixels[2 + x] += down.weight[row - 1] * sums[x];
    }
  }
  return warped;
}

// For a quad whose 3x3 samples of alpha differ.
D4R_INLINE QuadAlpha ResolveAlpha(const AlphaOp& op, int quad_x, int quad_y, const float (&alpha)[9],
                                  Motion motion) {
  const Sampling& sampling = op.sampling;
  const Taps taps = {FindNearestSample(quad_x, sampling.scale_x, sampling.jitter_x),
                     FindNearestSample(quad_y, sampling.scale_y, sampling.jitter_y),
                     {}};
  if (op.reset != 0 || !WasOnScreen(quad_x, motion.x, sampling.output.width) ||
      !WasOnScreen(quad_y, motion.y, sampling.output.height)) {
    return InterpolateAlpha(taps, alpha);
  }
  return BlendAlpha(taps, alpha, WarpAlpha(op, quad_x, quad_y, motion));
}

}  // namespace alpha_detail

// `motion()` gives the quad's, and is called only where alpha is not flat.
template <typename MotionOfQuad>
D4R_INLINE void UpscaleAlphaQuad(const AlphaOp& op, int quad_x, int quad_y, MotionOfQuad motion) {
  using namespace alpha_detail;
  const Sampling& sampling = op.sampling;
  const int center_x = FindNearestSample(quad_x, sampling.scale_x, sampling.jitter_x).index;
  const int center_y = FindNearestSample(quad_y, sampling.scale_y, sampling.jitter_y).index;
  float alpha[9];
  bool flat = true;
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
    const Float4 pixel = LoadPixel(op.color, Clamp(center_x + tap % 3 - 1, 0, sampling.render.width - 1),
                                   Clamp(center_y + tap / 3 - 1, 0, sampling.render.height - 1));
    alpha[tap] = Clamp(pixel.w, 0.F, 1.F);
    flat = Both(flat, alpha[tap] == alpha[0]);
  }
  const QuadAlpha result = flat ? QuadAlpha{{alpha[0], alpha[0], alpha[0], alpha[0]}}
                                : ResolveAlpha(op, quad_x, quad_y, alpha, motion());
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    const int x = 2 * quad_x + p % 2;
    const int y = 2 * quad_y + p / 2;
    if (x < sampling.output.width && y < sampling.output.height)
      At<uint16_t>(op.alpha)[y * sampling.output.width + x] = FloatToHalf(result.pixels[p]);
  }
}

D4R_INLINE void UpscaleAlphaQuad(const AlphaOp& op, int quad_x, int quad_y) {
  UpscaleAlphaQuad(op, quad_x, quad_y, [&] {
    return ReadMotion(op.vectors, op.sampling.render, ReadTaps(op.samples, op.sampling, quad_x, quad_y));
  });
}

}  // namespace d4r
