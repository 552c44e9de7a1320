// AlphaOp for one row of pixels: alpha_rule.h, on vectors.
#if defined(D4R_CPU_ALPHA_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_ALPHA_INL_H_
#undef D4R_CPU_ALPHA_INL_H_
#else
#define D4R_CPU_ALPHA_INL_H_
#endif

#include <cstring>

#include "kernels/backends/cpu/convert-inl.h"
#include "kernels/ops/alpha_rule.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Along one axis, the two pixels around each item's position.
struct Straddle {
  // Pixel centres are at whole numbers.
  HWY_INLINE void Set(int item, Vec position, int size) {
    const IntVec first = hn::ConvertTo(Ints(), hn::Floor(position));
    for (int i = 0; i < 2; ++i)
      Put(index[i], item, hn::Clamp(first + SplatInt(i), SplatInt(0), SplatInt(size - 1)));
    Put(fraction, item, position - hn::Floor(position));
  }

  PerItem<int> index[2];
  Row fraction;
};

HWY_INLINE Vec Bilinear(const Row (&corners)[4], const Straddle& x, const Straddle& y, int item) {
  const Vec across = Get(x.fraction, item);
  return Mix(Mix(Get(corners[0], item), Get(corners[1], item), across),
             Mix(Get(corners[2], item), Get(corners[3], item), across), Get(y.fraction, item));
}

// The last channel of each item's pixel, in an image with four channels of Number.
template <typename Number>
void GatherLastChannel(DeviceAddress row, const PerItem<int>& x, Row& out) {
  PerItem<Number> values;
  for (int item = 0; item < kBatch; ++item) {
    std::memcpy(&values[item], At<const uint8_t>(row + (4 * x[item] + 3) * sizeof(Number)), sizeof(Number));
  }
  Deinterleave<1>(values.values, &out);
}

// From 0 to 1; NaN gives 0.
inline void GatherAlpha(const Image& color, const PerItem<int>& x, int y, Row& alpha) {
  if (color.format == PixelFormat::kRgba16F) {
    GatherLastChannel<uint16_t>(RowAddress(color, y), x, alpha);
  } else if (color.format == PixelFormat::kRgba32F) {
    GatherLastChannel<float>(RowAddress(color, y), x, alpha);
  } else {
    for (int item = 0; item < kBatch; ++item) alpha[item] = LoadPixel(color, x[item], y).w;
  }
  for (int item = 0; item < kBatch; item += kLanes) {
    const Vec value = Get(alpha, item);
    Put(alpha, item, hn::IfThenElseZero(value > Splat(0), hn::Min(value, Splat(1))));
  }
}

// The last frame's alpha where each pixel was. `nearest` indexes the vectors.
inline void WarpAlpha(const AlphaOp& op, int first, int y, const PerItem<int>& nearest, Row& previous) {
  Row motion_x;
  Row motion_y;
  GatherVectors(At<const float>(op.vectors), nearest, motion_x, motion_y);
  const Extent size = op.sampling.output;
  Straddle across;
  Straddle down;
  for (int item = 0; item < kBatch; item += kLanes) {
    across.Set(item, hn::Iota(Floats(), static_cast<float>(first + item)) + Get(motion_x, item), size.width);
    down.Set(item, Splat(static_cast<float>(y)) + Get(motion_y, item), size.height);
  }
  Row corners[4];
  for (int i = 0; i < 4; ++i) {
    PerItem<uint16_t> halves;
    for (int item = 0; item < kBatch; ++item) {
      halves[item] =
          At<const uint16_t>(op.previous)[down.index[i / 2][item] * size.width + across.index[i % 2][item]];
    }
    Deinterleave<1>(halves.values, &corners[i]);
  }
  for (int item = 0; item < kBatch; item += kLanes)
    Put(previous, item, Bilinear(corners, across, down, item));
}

// For the kBatch pixels from (first, y) on.
inline void UpscaleAlpha(const AlphaOp& op, int first, int y, Row& alpha) {
  const Sampling& sampling = op.sampling;
  const Vec v = Splat(Fma(static_cast<float>(y) + 0.5F, sampling.scale_y, sampling.jitter_y));
  Straddle across;
  Straddle down;
  PerItem<int> nearest;
  for (int item = 0; item < kBatch; item += kLanes) {
    const Vec center = hn::Iota(Floats(), static_cast<float>(first + item) + 0.5F);
    const Vec u = Polynomial(center, sampling.jitter_x, sampling.scale_x);
    across.Set(item, u - Splat(0.5F), sampling.render.width);
    down.Set(item, v - Splat(0.5F), sampling.render.height);
    Put(nearest, item, NearestIndex(hn::ConvertTo(Ints(), u), hn::ConvertTo(Ints(), v), sampling.render));
  }
  Row corners[4];
  for (int i = 0; i < 4; ++i) GatherAlpha(op.color, across.index[i % 2], down.index[i / 2][0], corners[i]);
  for (int item = 0; item < kBatch; item += kLanes) Put(alpha, item, Bilinear(corners, across, down, item));
  if (op.reset != 0) return;

  Row previous;
  WarpAlpha(op, first, y, nearest, previous);
  for (int item = 0; item < kBatch; item += kLanes) {
    Vec low = Splat(1);
    Vec high = Splat(0);
    for (const Row& corner : corners) {
      low = hn::Min(low, Get(corner, item));
      high = hn::Max(high, Get(corner, item));
    }
    Put(alpha, item, Mix(Bound(Get(previous, item), low, high), Get(alpha, item), Splat(kCurrentAlphaShare)));
  }
}

inline void AlphaRow(const AlphaOp& op, int y) {
  const int width = op.sampling.output.width;
  if constexpr (HWY_NATIVE_FMA) {
    for (int first = 0; first < width; first += kBatch) {
      Row alpha;
      UpscaleAlpha(op, first, y, alpha);
      PerItem<uint16_t> halves;
      Interleave<1>(&alpha, halves.values);
      std::memcpy(At<uint16_t>(op.alpha) + int64_t{y} * width + first, &halves,
                  Min(kBatch, width - first) * sizeof(uint16_t));
    }
  } else {
    // Rounding a position twice could pick other pixels.
    for (int x = 0; x < width; ++x) UpscaleAlphaPixel(op, x, y);
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
