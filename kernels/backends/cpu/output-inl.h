// Writes a batch of quads to the game's output image.
#if defined(D4R_CPU_OUTPUT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_OUTPUT_INL_H_
#undef D4R_CPU_OUTPUT_INL_H_
#else
#define D4R_CPU_OUTPUT_INL_H_
#endif

#include <cstring>

#include "kernels/backends/cpu/quad-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

HWY_INLINE void WritePixel(const Image& image, int x, int y, const Texel& pixel) {
  std::memcpy(At<uint8_t>(RowAddress(image, y) + x * sizeof pixel), &pixel, sizeof pixel);
}

HWY_INLINE void WritePixel(const Image& image, int x, int y, const Float4& pixel) {
  if (image.format == PixelFormat::kRgba32F) {
    std::memcpy(At<uint8_t>(RowAddress(image, y) + x * sizeof pixel), &pixel, sizeof pixel);
  } else {
    StorePixel(image, x, y, pixel);
  }
}

// Writes those of the quads' pixels that are inside the picture. Pixel is Texel for RGBA16F, else Float4.
template <typename Pixel>
void StoreOutput(const Row (&colors)[4][4], const QuadBatch& quads, Image image, Extent size) {
  PerItem<Pixel> pixels[4];
  for (int p = 0; p < 4; ++p) Interleave(colors[p], pixels[p]);
  for (const int item : quads.Own()) {
    const int left = 2 * quads.x[item];
    const int top = 2 * quads.y[item];
    D4R_UNROLL
    for (int p = 0; p < 4; ++p) {
      const int x = left + p % 2;
      const int y = top + p / 2;
      if (x < size.width && y < size.height) WritePixel(image, x, y, pixels[p][item]);
    }
  }
}

inline void LoadAlpha(const PresentOp& op, const QuadBatch& quads, int pixel, Row& alpha) {
  const Extent size = op.size;
  PerItem<uint16_t> halves;
  for (int item = 0; item < kBatch; ++item) {
    const int x = Min(2 * quads.x[item] + pixel % 2, size.width - 1);
    const int64_t y = Min(2 * quads.y[item] + pixel / 2, size.height - 1);
    halves[item] = At<const uint16_t>(op.alpha)[y * size.width + x];
  }
  Deinterleave<1>(halves.values, &alpha);
}

// As PresentOp with no sharpening, but from rows and not from the op's history.
inline void WriteOutput(const PresentOp& op, const QuadBatch& quads, HistoryRows& resolved) {
  const bool in_halves = op.output.format == PixelFormat::kRgba16F;
  const Vec largest = Splat(in_halves ? kLargestHalf : 3e38F);  // as StorePixel saturates
  const Vec inverse_gain = Splat(1 / At<const FrameState>(op.state)->gain);
  Row colors[4][4];
  for (int p = 0; p < 4; ++p) {
    Row* const color = colors[p];
    for (int c = 0; c < 3; ++c) {
      for (int item = 0; item < kBatch; item += kLanes)
        Put(color[c], item, lanes::Decode(Get(resolved.pixel(p)[c], item), inverse_gain, op.hdr != 0).all);
      if (op.encoding != Encoding::kNone) {
        for (float& value : color[c].values) value = FromLinear(op.encoding, value);
      }
      for (int item = 0; item < kBatch; item += kLanes)
        Put(color[c], item, Bound(Get(color[c], item), hn::Neg(largest), largest));
    }
    for (int item = 0; item < kBatch; item += kLanes) Put(color[3], item, Splat(1));
    if (op.alpha != 0) LoadAlpha(op, quads, p, color[3]);
  }
  if (in_halves) {
    StoreOutput<Texel>(colors, quads, op.output, op.size);
  } else {
    StoreOutput<Float4>(colors, quads, op.output, op.size);
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
