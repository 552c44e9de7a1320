// Fetches one quad's history from where its surface was in the last frame.
#pragma once

#include "kernels/gpu/quad.h"

namespace d4r::gpu {

// By the claims of temporal_rules.h.
D4R_DEVICE Motion DilatedMotion(const FrontOp& op, const Taps& near) {
  int best = 0;
  D4R_UNROLL for (int tap = 0; tap < 9; ++tap) {
    const int claim = BitCast<int>(Abs(near.taps[tap][3])) + ClaimOfTap(near.x.phase, tap % 3, 0) +
                      ClaimOfTap(near.y.phase, tap / 3, 2);
    best = tap == 0 ? claim : Max(best, claim);
  }
  return *isa::InPlane<const Motion>(op.vectors,
                                     near.Index(op.sampling, (best & 3) - 1, (best >> 2 & 3) - 1));
}

// Both pixels of a row share their filter, and aligned pairs of texels are loaded: the filter is widened by
// one tap, which is zero at one end or the other.
D4R_DEVICE void WarpColor(const FrontOp& op, int quad_x, int quad_y, Motion motion, float scale,
                          TexelPair (&result)[2]) {
  constexpr int kSpan = kHistoryTaps + 1;
  const int left = 2 * quad_x + static_cast<int>(Floor(motion.x)) - 2;
  const int top = 2 * quad_y + static_cast<int>(Floor(motion.y)) - 2;
  const bool odd = (left & 1) != 0;
  float across[kHistoryTaps];
  float down[kHistoryTaps];
  HistoryFilter(motion.x - Floor(motion.x), across);
  HistoryFilter(motion.y - Floor(motion.y), down);
  Half2 widened[kSpan];
  D4R_UNROLL for (int i = 0; i < kSpan; ++i) {
    widened[i] = Twice(odd ? (i > 0 ? across[i - 1] : 0) : (i < kHistoryTaps ? across[i] : 0));
  }

  const int pairs_across = 2 * op.sampling.tokens.width;
  uint32_t column[4];
  D4R_UNROLL for (int i = 0; i < 4; ++i) column[i] = Clamp((left >> 1) + i, 0, pairs_across - 1);

  Texel sum[2][2] = {};
  Texel low = {};
  Texel high = {};
  D4R_UNROLL for (int row = 0; row < kSpan; ++row) {
    const uint32_t first = Clamp(top + row, 0, 4 * op.sampling.tokens.height - 1) * pairs_across;
    Texel texels[8];
    D4R_UNROLL for (int i = 0; i < 4; ++i) {
      const TexelPair pair = *isa::InPlane<const TexelPair>(op.history.color, first + column[i]);
      texels[2 * i] = pair.texel[0];
      texels[2 * i + 1] = pair.texel[1];
    }
    D4R_UNROLL for (int x = 0; x < 2; ++x) {
      Texel filtered = texels[x] * widened[0];
      D4R_UNROLL for (int i = 1; i < kSpan; ++i) filtered = AddScaled(filtered, texels[x + i], widened[i]);
      if (row < kHistoryTaps) sum[0][x] = AddScaled(sum[0][x], filtered, Twice(down[row]));
      if (row > 0) sum[1][x] = AddScaled(sum[1][x], filtered, Twice(down[row - 1]));
    }
    if (row >= 2 && row <= 4) {
      const Texel third = {odd ? texels[5].first : texels[2].first,
                           odd ? texels[5].second : texels[2].second};
      low = Lower(Lower(texels[3], texels[4]), row == 2 ? third : Lower(third, low));
      high = Higher(Higher(texels[3], texels[4]), row == 2 ? third : Higher(third, high));
    }
  }

  const Texel range = high - low;
  const Texel least = Higher(AddScaled(low, range, Twice(-0.5F)), low * Twice(0.5F));
  const Texel most = AddScaled(high, range, Twice(0.5F));
  D4R_UNROLL for (int p = 0; p < 4; ++p) {
    const Texel bounded = Lower(Higher(sum[p / 2][p % 2], least), most);
    result[p / 2].texel[p % 2] =
        Lower(bounded * MakeTexel(scale, scale, scale, 1), {Twice(kLargestEncoded), Twice(kLargestEncoded)});
  }
}

D4R_DEVICE Texel WarpMemory(const FrontOp& op, int quad_x, int quad_y, Motion motion, float depth) {
  const Extent quads = {2 * op.sampling.tokens.width, 2 * op.sampling.tokens.height};
  const float left = Floor(0.5F * motion.x);
  const float top = Floor(0.5F * motion.y);
  const Half2 across = Twice(0.5F * motion.x - left);
  Texel rows[2];
  D4R_UNROLL for (int row = 0; row < 2; ++row) {
    const int first = Clamp(quad_y + static_cast<int>(top) + row, 0, quads.height - 1) * quads.width;
    const auto load = [&](int step) {
      const uint32_t index = first + Clamp(quad_x + static_cast<int>(left) + step, 0, quads.width - 1);
      return *isa::InPlane<const Texel>(op.history.memory, index);
    };
    const Texel near = load(0);
    rows[row] = AddScaled(near, load(1) - near, across);
  }
  const Texel memory = AddScaled(rows[0], rows[1] - rows[0], Twice(0.5F * motion.y - top));
  const float change = 8 * (memory[3] - depth) * isa::Reciprocal(memory[3] + depth + 1e-4F);
  const Texel kept = op.memory_scale != 0 ? memory : Texel{};
  return {kept.first, isa::Pack(kept[2], Clamp(change, -1.F, 1.F))};
}

// All zeros where there is no history.
D4R_DEVICE QuadHistory WarpQuad(const FrontOp& op, int quad_x, int quad_y, Motion motion, float scale,
                                float depth) {
  const float was_x = static_cast<float>(2 * quad_x + 1) + motion.x;
  const float was_y = static_cast<float>(2 * quad_y + 1) + motion.y;
  QuadHistory warped = {};
  if (op.reset == 0 && was_x >= 0 && was_y >= 0 &&
      was_x <= static_cast<float>(4 * op.sampling.tokens.width) &&
      was_y <= static_cast<float>(4 * op.sampling.tokens.height)) {
    warped.memory = WarpMemory(op, quad_x, quad_y, motion, depth);
    WarpColor(op, quad_x, quad_y, motion, scale, warped.rows);
  }
  return warped;
}

}  // namespace d4r::gpu
