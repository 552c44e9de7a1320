// What AlphaOp and HoldOp give for one quad.
#include "kernels/ops/math/scalar/alpha-inl.h"

float PreviousAlpha(ivec2 pixel) {
  return LoadHalf(op.previous_alpha, NearestIndex(Size(op.sampling.output), pixel));
}

// Few quads need it, so it stays a loop.
QuadAlpha WarpAlpha(ivec2 quad, vec2 motion) {
  const ivec2 corner = 2 * quad + ivec2(floor(motion)) - 2;
  const HistoryFilter across = FilterAt(Fraction(motion.x));
  HistoryFilter down = FilterAt(Fraction(motion.y));
  vec2 weights = vec2(0);
  vec4 warped = vec4(0);
  [[dont_unroll]] for (int row = 0; row < kWarpSpan; ++row) {
    vec2 sums = vec2(0);
    [[unroll]] for (int i = 0; i < kWarpSpan; ++i) {
      const float old = PreviousAlpha(corner + ivec2(i, row));
      if (i < kHistoryTaps) sums.x += across.weight[i] * old;
      if (i > 0) sums.y += across.weight[i - 1] * old;
    }
    weights = NextRowWeights(down, weights);
    warped += weights.xxyy * sums.xyxy;
  }
  return QuadAlpha(float[](warped.x, warped.y, warped.z, warped.w));
}

QuadAlpha UpscaleAlpha(ivec2 quad, Surroundings around) {
  bool is_flat = true;
  [[unroll]] for (int tap = 1; tap < 9; ++tap)
    is_flat = Both(is_flat, around.alpha[tap] == around.alpha[0]);
  QuadAlpha alpha = InterpolateAlpha(around.taps, around.alpha);
  if (around.held) {
    [[unroll]] for (int p = 0; p < 4; ++p)
      alpha.pixels[p] = PreviousAlpha(2 * quad + ivec2(p % 2, p / 2));
  } else if (!is_flat && HasHistory(quad, around.motion, Size(op.sampling.output))) {
    alpha = BlendAlpha(around.taps, around.alpha, WarpAlpha(quad, around.motion));
  }
  return alpha;
}
