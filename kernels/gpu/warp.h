// Fetches one quad's history from where its surface was in the last frame.
#pragma once

#include "kernels/gpu/quad.h"

namespace d4r::gpu {

D4R_DEVICE Motion DilatedMotion(const FrontOp& op, const Taps& taps) {
  const TapStep step = LeadingTap(taps);
  return *isa::InPlane<const Motion>(
      op.vectors, NearestIndex(op.sampling.render, taps.x.index + step.x, taps.y.index + step.y));
}

// Along one axis, the first of the texels that a quad's filter reads.
D4R_DEVICE int FirstHistoryTap(int quad, float motion) {
  return 2 * quad + static_cast<int>(Floor(motion)) - 2;
}

// Both pixels of a row share their filter. Where aligned pairs of texels are loaded, the filter is widened by
// one tap, which is zero at one end or the other. kInside promises that no texel lies beyond the planes.
template <bool kInside>
D4R_DEVICE void WarpColor(const FrontOp& op, int quad_x, int quad_y, Motion motion, float scale,
                          Texel (&result)[4]) {
  constexpr int kSpan = kHistoryTaps + 1;
  constexpr bool kByPairs = !(kInside && isa::kWideLoadsAtAnyTexel);
  constexpr int kTapsAcross = kByPairs ? kSpan : kHistoryTaps;
  const int left = FirstHistoryTap(quad_x, motion.x);
  const int top = FirstHistoryTap(quad_y, motion.y);
  const bool odd = kByPairs && (left & 1) != 0;
  const HistoryFilter across = FilterAt(Fraction(motion.x));
  const HistoryFilter down = FilterAt(Fraction(motion.y));
  Half2 widened[kSpan];
  D4R_UNROLL for (int i = 0; i < kSpan; ++i) {
    widened[i] = Twice(odd ? (i > 0 ? across.weight[i - 1] : 0) : (i < kHistoryTaps ? across.weight[i] : 0));
  }

  const int pairs_across = 2 * op.sampling.tokens.width;
  uint32_t column[4];
  D4R_UNROLL for (int i = 0; i < 4; ++i) column[i] = Clamp((left >> 1) + i, 0, pairs_across - 1);

  Texel sum[2][2] = {};
  Texel low = {};
  Texel high = {};
  D4R_UNROLL for (int row = 0; row < kSpan; ++row) {
    const uint32_t first =
        (kInside ? top + row : Clamp(top + row, 0, 4 * op.sampling.tokens.height - 1)) * pairs_across;
    Texel texels[8];
    if constexpr (kByPairs) {
      D4R_UNROLL for (int i = 0; i < 4; ++i) {
        const TexelPair pair = kInside
                                   ? isa::InPlane<const TexelPair>(op.history.color, first + (left >> 1))[i]
                                   : *isa::InPlane<const TexelPair>(op.history.color, first + column[i]);
        texels[2 * i] = pair.texel[0];
        texels[2 * i + 1] = pair.texel[1];
      }
    } else {
      D4R_UNROLL for (int i = 0; i < kSpan; ++i) {
        texels[i] = isa::InPlane<const Texel>(op.history.color, 2 * first + left)[i];
      }
    }
    D4R_UNROLL for (int x = 0; x < 2; ++x) {
      Texel filtered = texels[x] * widened[0];
      D4R_UNROLL for (int i = 1; i < kTapsAcross; ++i) filtered =
          AddScaled(filtered, texels[x + i], widened[i]);
      if (row < kHistoryTaps) sum[0][x] = AddScaled(sum[0][x], filtered, down.weight[row]);
      if (row > 0) sum[1][x] = AddScaled(sum[1][x], filtered, down.weight[row - 1]);
    }
    if (row >= 2 && row <= 4) {
      const Texel third = {odd ? texels[5].first : texels[2].first,
                           odd ? texels[5].second : texels[2].second};
      low = Lower(Lower(texels[3], texels[4]), row == 2 ? third : Lower(third, low));
      high = Higher(Higher(texels[3], texels[4]), row == 2 ? third : Higher(third, high));
    }
  }

  D4R_UNROLL for (int p = 0; p < 4; ++p) result[p] = BoundWarped(sum[p / 2][p % 2], low, high, scale);
}

template <bool kInside>
D4R_DEVICE Texel WarpMemory(const FrontOp& op, int quad_x, int quad_y, Motion motion, float depth) {
  const Extent quads = QuadGrid(op.sampling);
  const float left = Floor(0.5F * motion.x);
  const float top = Floor(0.5F * motion.y);
  Texel rows[2];
  D4R_UNROLL for (int row = 0; row < 2; ++row) {
    const int y = quad_y + static_cast<int>(top) + row;
    const int first = (kInside ? y : Clamp(y, 0, quads.height - 1)) * quads.width;
    const auto load = [&](int step) {
      const int x = quad_x + static_cast<int>(left);
      if constexpr (kInside) return isa::InPlane<const Texel>(op.history.memory, first + x)[step];
      const uint32_t index = first + Clamp(x + step, 0, quads.width - 1);
      return *isa::InPlane<const Texel>(op.history.memory, index);
    };
    const Texel near = load(0);
    rows[row] = MixMemory(near, load(1), motion.x);
  }
  return FinishMemory(MixMemory(rows[0], rows[1], motion.y), depth, op.memory_scale != 0);
}

// All zeros where there is no history.
D4R_DEVICE QuadHistory WarpQuad(const FrontOp& op, int quad_x, int quad_y, Motion motion, float scale,
                                float depth) {
  const bool was_on_screen = Both(WasOnScreen(quad_x, motion.x, 4 * op.sampling.tokens.width),
                                  WasOnScreen(quad_y, motion.y, 4 * op.sampling.tokens.height));
  QuadHistory warped = {};
  if (Both(op.reset == 0, was_on_screen)) {
    warped.memory = WarpMemory<false>(op, quad_x, quad_y, motion, depth);
    WarpColor<false>(op, quad_x, quad_y, motion, scale, warped.pixels);
  }
  return warped;
}

// WarpQuad for all lanes of a wave together, with fewer instructions away from the borders.
D4R_DEVICE QuadHistory WarpWave(const FrontOp& op, int quad_x, int quad_y, Motion motion, float scale,
                                float depth) {
  const auto fits = [](int first, int tokens) {
    return static_cast<uint32_t>(first) < static_cast<uint32_t>(Max(4 * tokens - kHistoryTaps - 1, 0));
  };
  const bool inside =
      Both(fits(FirstHistoryTap(quad_x, motion.x), op.sampling.tokens.width),
           fits(FirstHistoryTap(quad_y, motion.y), op.reset == 0 ? op.sampling.tokens.height : 0));
  if (!isa::InAllLanes(inside)) [[unlikely]]
    return WarpQuad(op, quad_x, quad_y, motion, scale, depth);
  QuadHistory warped;
  warped.memory = WarpMemory<true>(op, quad_x, quad_y, motion, depth);
  WarpColor<true>(op, quad_x, quad_y, motion, scale, warped.pixels);
  return warped;
}

}  // namespace d4r::gpu
