// Brings the history to this frame. Each quad reads its own patch of it, so the filters run quad by quad,
// with texels and channels in the lanes; what comes before and after them runs on rows.
#if defined(D4R_CPU_WARP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_WARP_INL_H_
#undef D4R_CPU_WARP_INL_H_
#else
#define D4R_CPU_WARP_INL_H_
#endif

#include "kernels/backends/cpu/quad-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Along one axis, how the quads have moved.
struct AxisMotion {
  Row motion;                // in output pixels
  PerItem<int> whole;        // rounded down
  Row filter[kHistoryTaps];  // for the fraction that is left
  Row memory_fraction;       // left over in quads
};

// Filtered history, before its bounds.
struct FilteredTexels {
  PerItem<Float4> pixels[4];
  PerItem<Float4> low, high;  // of the 3x3 pixels nearest to the quad's
};

// A quad's filters cover 7x7 pixels. One more column makes a row whole vectors.
inline constexpr int kPatchRows = kHistoryTaps + 1;
inline constexpr int kPatchColumns = 8;
inline constexpr int kPatchMargin = 2;  // pixels before the quad's own

using Channels = hn::CappedTag<float, 4>;
inline constexpr int kChannelLanes = hn::MaxLanes(Channels());

HWY_INLINE IntVec ClaimsOfTap(Vec phase, int tap, int place_shift) {
  const Vec distance = phase + Splat(static_cast<float>(tap - 1));
  return SplatInt(tap << place_shift) -
         hn::ShiftLeft<kHandicapShift>(hn::ConvertTo(Ints(), distance * distance * Splat(kHandicap)));
}

// By the claims of temporal_rules.h.
inline void DilateMotion(const FrontOp& op, const Neighborhood& near, Row& motion_x, Row& motion_y) {
  PerItem<int> index;
  for (int item = 0; item < kBatch; item += kLanes) {
    IntVec best = SplatInt(hwy::LimitsMin<int>());
    D4R_UNROLL
    for (int tap = 0; tap < 9; ++tap) {
      best = hn::Max(best, hn::BitCast(Ints(), hn::Abs(Get(near.taps[tap][3], item))) +
                               ClaimsOfTap(Get(near.phase_x, item), tap % 3, 0) +
                               ClaimsOfTap(Get(near.phase_y, item), tap / 3, 2));
    }
    const IntVec step_x = hn::And(best, SplatInt(3)) - SplatInt(1);
    const IntVec step_y = hn::And(hn::ShiftRight<2>(best), SplatInt(3)) - SplatInt(1);
    Put(index, item,
        NearestIndex(Get(near.center_x, item) + step_x, Get(near.center_y, item) + step_y,
                     op.sampling.render));
  }
  GatherVectors(At<const float>(op.vectors), index, motion_x, motion_y);
}

// Derives the rest from `axis.motion`, and adds the axis's share to `blur`.
inline void PrepareAxis(AxisMotion& axis, Row& blur) {
  Row fractions;
  for (int item = 0; item < kBatch; item += kLanes) {
    const Vec motion = Get(axis.motion, item);
    const Vec fraction = motion - hn::Floor(motion);
    Put(axis.whole, item, hn::ConvertTo(Ints(), hn::Floor(motion)));
    Put(fractions, item, fraction);
    Put(axis.memory_fraction, item, Splat(0.5F) * motion - hn::Floor(Splat(0.5F) * motion));
    Put(blur, item, hn::MulAdd(fraction + fraction, Splat(1) - fraction, Get(blur, item)));
  }
  // The compiler vectorises this loop, which keeps the filter's constants in one place.
  for (int item = 0; item < kBatch; ++item) {
    float weights[kHistoryTaps];
    HistoryFilter(fractions[item], weights);
    D4R_UNROLL
    for (int tap = 0; tap < kHistoryTaps; ++tap) axis.filter[tap][item] = weights[tap];
  }
}

// Filters the patch that starts at `patch`: down the columns first, since that takes whole rows at once.
HWY_INLINE void FilterPatch(const Texel* patch, int64_t pitch, const AxisMotion& across,
                            const AxisMotion& down, int item, FilteredTexels& out) {
  constexpr int kRowFloats = 4 * kPatchColumns;
  alignas(64) float lines[2][kRowFloats];
  alignas(64) float low[kRowFloats];
  alignas(64) float high[kRowFloats];
  D4R_UNROLL
  for (int i = 0; i < kRowFloats; i += kLanes) {
    Vec rows[kPatchRows];
    D4R_UNROLL
    for (int j = 0; j < kPatchRows; ++j) {
      rows[j] = LoadFloats(Floats(), reinterpret_cast<const uint16_t*>(patch + j * pitch) + i);
    }
    D4R_UNROLL
    for (int line = 0; line < 2; ++line) {
      Vec sum = Splat(down.filter[0][item]) * rows[line];
      D4R_UNROLL
      for (int tap = 1; tap < kHistoryTaps; ++tap)
        sum = hn::MulAdd(Splat(down.filter[tap][item]), rows[line + tap], sum);
      hn::Store(sum, Floats(), lines[line] + i);
    }
    const Vec* own = rows + kPatchMargin;
    hn::Store(hn::Min(hn::Min(own[0], own[1]), own[2]), Floats(), low + i);
    hn::Store(hn::Max(hn::Max(own[0], own[1]), own[2]), Floats(), high + i);
  }

  const Channels tag;
  for (int c = 0; c < 4; c += kChannelLanes) {
    D4R_UNROLL
    for (int p = 0; p < 4; ++p) {
      const float* first = lines[p / 2] + 4 * (p % 2) + c;
      auto sum = hn::Set(tag, across.filter[0][item]) * hn::Load(tag, first);
      D4R_UNROLL
      for (int tap = 1; tap < kHistoryTaps; ++tap) {
        sum = hn::MulAdd(hn::Set(tag, across.filter[tap][item]), hn::Load(tag, first + 4 * tap), sum);
      }
      hn::Store(sum, tag, reinterpret_cast<float*>(&out.pixels[p][item]) + c);
    }
    const float* lows = low + 4 * kPatchMargin + c;
    const float* highs = high + 4 * kPatchMargin + c;
    hn::Store(hn::Min(hn::Min(hn::Load(tag, lows), hn::Load(tag, lows + 4)), hn::Load(tag, lows + 8)), tag,
              reinterpret_cast<float*>(&out.low[item]) + c);
    hn::Store(hn::Max(hn::Max(hn::Load(tag, highs), hn::Load(tag, highs + 4)), hn::Load(tag, highs + 8)), tag,
              reinterpret_cast<float*>(&out.high[item]) + c);
  }
}

inline void FilterColor(const FrontOp& op, const QuadBatch& quads, const AxisMotion& across,
                        const AxisMotion& down, FilteredTexels& out) {
  const int width = kTokenSide * op.sampling.tokens.width;
  const int height = kTokenSide * op.sampling.tokens.height;
  const auto* color = At<const Texel>(op.history.color);
  for (int item = 0; item < kBatch; ++item) {
    const int left = 2 * quads.x[item] + across.whole[item] - kPatchMargin;
    const int top = 2 * quads.y[item] + down.whole[item] - kPatchMargin;
    Texel copy[kPatchRows * kPatchColumns];
    const Texel* patch = copy;
    int64_t pitch = kPatchColumns;
    if (left >= 0 && top >= 0 && left + kPatchColumns <= width && top + kPatchRows <= height) {
      patch = color + int64_t{top} * width + left;
      pitch = width;
    } else {
      for (int j = 0; j < kPatchRows; ++j) {
        const Texel* row = color + int64_t{Clamp(top + j, 0, height - 1)} * width;
        // Beyond the sides the outermost pair of pixels repeats.
        for (int x = left; x < left + kPatchColumns; ++x) {
          copy[j * kPatchColumns + x - left] = row[2 * Clamp(x >> 1, 0, width / 2 - 1) + (x & 1)];
        }
      }
    }
    FilterPatch(patch, pitch, across, down, item, out);
  }
}

// Bilinear, into four rows.
inline void FilterMemory(const FrontOp& op, const QuadBatch& quads, const AxisMotion& across,
                         const AxisMotion& down, Row* out) {
  const Extent size = {2 * op.sampling.tokens.width, 2 * op.sampling.tokens.height};
  PerItem<int> left;
  PerItem<int> top;
  for (int item = 0; item < kBatch; item += kLanes) {
    Put(left, item, Get(quads.x, item) + hn::ShiftRight<1>(Get(across.whole, item)));
    Put(top, item, Get(quads.y, item) + hn::ShiftRight<1>(Get(down.whole, item)));
  }
  Row corners[4][4];
  for (int i = 0; i < 4; ++i)
    GatherTexels(At<const Texel>(op.history.memory), size, left, top, i % 2, i / 2, corners[i]);
  for (int c = 0; c < 4; ++c) {
    for (int item = 0; item < kBatch; item += kLanes) {
      const Vec fraction = Get(across.memory_fraction, item);
      Put(out[c], item,
          Mix(Mix(Get(corners[0][c], item), Get(corners[1][c], item), fraction),
              Mix(Get(corners[2][c], item), Get(corners[3][c], item), fraction),
              Get(down.memory_fraction, item)));
    }
  }
}

// Whether the quads' centres were between 0 and `size` pixels in the last frame.
HWY_INLINE Mask WasOnScreen(const PerItem<int>& quad, const AxisMotion& axis, int size, int item) {
  const Vec was = Polynomial(hn::ConvertTo(Floats(), Get(quad, item)), 1, 2.F) + Get(axis.motion, item);
  return hn::And(was >= Splat(0), was <= Splat(static_cast<float>(size)));
}

// Fills `warped` with values that are exact in halves, so both stages see the same, and `blur` with how much
// the filter blurs.
inline void Warp(const FrontOp& op, const QuadBatch& quads, const Neighborhood& near, QuadHistory& warped,
                 Row& blur) {
  blur = {};
  if (op.reset != 0) {
    warped = {};
    return;
  }
  AxisMotion across;
  AxisMotion down;
  DilateMotion(op, near, across.motion, down.motion);
  PrepareAxis(across, blur);
  PrepareAxis(down, blur);

  FilteredTexels filtered;
  FilterColor(op, quads, across, down, filtered);
  FilterMemory(op, quads, across, down, warped.memory);
  Row lows[4];
  Row highs[4];
  for (int p = 0; p < 4; ++p) Deinterleave(filtered.pixels[p], warped.pixels[p]);
  Deinterleave(filtered.low, lows);
  Deinterleave(filtered.high, highs);

  const float history_scale = At<const FrameState>(op.state)->history_scale;
  for (int item = 0; item < kBatch; item += kLanes) {
    const Mask known = hn::And(WasOnScreen(quads.x, across, kTokenSide * op.sampling.tokens.width, item),
                               WasOnScreen(quads.y, down, kTokenSide * op.sampling.tokens.height, item));
    const Vec depth = Get(near.high[3], item);
    const Vec old_depth = Get(warped.memory[3], item);
    Put(warped.memory[3], item,
        Bound(Splat(8) * (old_depth - depth) / (old_depth + depth + Splat(1e-4F)), -1, 1));
    for (int c = 0; c < 4; ++c) {
      const Vec low = Get(lows[c], item);
      const Vec high = Get(highs[c], item);
      const Vec slack = Splat(0.5F) * (high - low);
      const Vec least = hn::Max(low - slack, Splat(0.5F) * low);
      const Vec scale = Splat(c < 3 ? history_scale : 1);
      for (auto& pixel : warped.pixels) {
        const Vec value =
            hn::Min(Bound(Get(pixel[c], item), least, high + slack) * scale, Splat(kLargestEncoded));
        Put(pixel[c], item, RoundToHalf(hn::IfThenElseZero(known, value)));
      }
      const Vec memory = Get(warped.memory[c], item) * Splat(c < 3 ? op.memory_scale : 1);
      Put(warped.memory[c], item, RoundToHalf(hn::IfThenElseZero(known, memory)));
    }
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
