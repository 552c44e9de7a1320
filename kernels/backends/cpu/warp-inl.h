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

inline void DilateMotion(const SampleWindow& window, const TapRows& taps, Row& motion_x, Row& motion_y) {
  PerItem<int> index;
  for (int item = 0; item < kBatch; item += kLanes) {
    const lanes::TapStep step = LeadingTap(taps.At(item));
    Put(index, item,
        NearestIndex(Get(taps.x.index, item) + step.x.all, Get(taps.y.index, item) + step.y.all,
                     window.size));
  }
  GatherVectors(At<const float>(window.vectors), index, motion_x, motion_y);
}

// Derives the rest from `axis.motion`.
inline void PrepareAxis(AxisMotion& axis) {
  for (int item = 0; item < kBatch; item += kLanes) {
    const lanes::Real motion = Get(axis.motion, item);
    Put(axis.whole, item, ToWhole(Floor(motion)).all);
    ToRows(FilterAt(Fraction(motion)), axis.filter, item);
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

// The 2x2 texels around each quad's old place, in reading order.
inline void GatherMemory(const FrontOp& op, const QuadBatch& quads, const AxisMotion& across,
                         const AxisMotion& down, Row (&corners)[4][4]) {
  const Extent size = QuadGrid(op.sampling);
  PerItem<int> left;
  PerItem<int> top;
  for (int item = 0; item < kBatch; item += kLanes) {
    Put(left, item, Get(quads.x, item) + hn::ShiftRight<1>(Get(across.whole, item)));
    Put(top, item, Get(quads.y, item) + hn::ShiftRight<1>(Get(down.whole, item)));
  }
  for (int i = 0; i < 4; ++i)
    GatherTexels(At<const Texel>(op.history.memory), size, left, top, i % 2, i / 2, corners[i]);
}

// Fills `warped` with values that are exact in halves, so both stages see the same, and `blur` with how much
// the filter blurs. It takes the vectors from `window`, not from the op.
inline void Warp(const FrontOp& op, const SampleWindow& window, const QuadBatch& quads, const TapRows& taps,
                 HistoryRows& warped, Row& blur) {
  if (op.reset != 0) {
    blur = {};
    warped = {};
    return;
  }
  AxisMotion across;
  AxisMotion down;
  DilateMotion(window, taps, across.motion, down.motion);
  PrepareAxis(across);
  PrepareAxis(down);

  FilteredTexels filtered;
  FilterColor(op, quads, across, down, filtered);
  Row corners[4][4];
  GatherMemory(op, quads, across, down, corners);
  Row lows[4];
  Row highs[4];
  for (int p = 0; p < 4; ++p) Deinterleave(filtered.pixels[p], warped.pixel(p));
  Deinterleave(filtered.low, lows);
  Deinterleave(filtered.high, highs);

  using lanes::FromRows;
  using Lanes = lanes::Texel;
  const float history_scale = At<const FrameState>(op.state)->history_scale;
  for (int item = 0; item < kBatch; item += kLanes) {
    const lanes::Real motion_x = Get(across.motion, item);
    const lanes::Real motion_y = Get(down.motion, item);
    Put(blur, item, WarpBlur(motion_x, motion_y).all);

    const Lanes low = FromRows<Lanes>(lows, item);
    const Lanes high = FromRows<Lanes>(highs, item);
    for (int p = 0; p < 4; ++p)
      ToRows(BoundWarped(FromRows<Lanes>(warped.pixel(p), item), low, high, history_scale), warped.pixel(p),
             item);

    const Lanes upper =
        MixMemory(FromRows<Lanes>(corners[0], item), FromRows<Lanes>(corners[1], item), motion_x);
    const Lanes lower =
        MixMemory(FromRows<Lanes>(corners[2], item), FromRows<Lanes>(corners[3], item), motion_x);
    ToRows(FinishMemory(MixMemory(upper, lower, motion_y), DepthOf(WithRange(taps.At(item))),
                        op.memory_scale != 0),
           warped.memory(), item);

    const lanes::Truth known =
        Both(WasOnScreen(Get(quads.x, item), motion_x, kTokenSide * op.sampling.tokens.width),
             WasOnScreen(Get(quads.y, item), motion_y, kTokenSide * op.sampling.tokens.height));
    for (Row& row : warped.rows) Put(row, item, RoundToHalf(hn::IfThenElseZero(known.all, Get(row, item))));
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
