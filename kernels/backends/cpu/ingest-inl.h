// IngestOp for a window of the render, and AlphaOp for one row.
#if defined(D4R_CPU_INGEST_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_INGEST_INL_H_
#undef D4R_CPU_INGEST_INL_H_
#else
#define D4R_CPU_INGEST_INL_H_
#endif

#include <cstring>

#include "kernels/backends/cpu/convert-inl.h"
#include "kernels/backends/cpu/lanes-inl.h"
#include "kernels/ops/alpha_rule.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Fills as many of the four `channels` as the format has, for `count` of the window's pixels in reading
// order; the rest of the batch reads as zero bytes. `size` is the image's own.
inline void LoadPixels(const Image& image, Extent size, Extent render, const SampleWindow& window, int first,
                       int count, Row* channels) {
  // The copy makes any alignment and any length safe for whole vectors.
  PerItem<Float4> copy;
  auto* const bytes = reinterpret_cast<uint8_t*>(&copy);
  const size_t pixel_bytes = BytesPerPixel(image.format);
  int y = window.top + first / window.size.width;
  for (int done = 0, column = first % window.size.width; done < count; column = 0, ++y) {
    const auto* row = At<const uint8_t>(RowAddress(image, MotionIndex(y, render.height, size.height)));
    const int left = window.left + column;
    const int run = Min(count - done, window.size.width - column);
    if (size.width == render.width) {
      std::memcpy(bytes + done * pixel_bytes, row + left * pixel_bytes, run * pixel_bytes);
    } else {
      for (int i = 0; i < run; ++i) {
        const int x = MotionIndex(left + i, render.width, size.width);
        std::memcpy(bytes + (done + i) * pixel_bytes, row + x * pixel_bytes, pixel_bytes);
      }
    }
    done += run;
  }
  std::memset(bytes + count * pixel_bytes, 0, (kBatch - count) * pixel_bytes);

  const auto* halves = reinterpret_cast<const uint16_t*>(bytes);
  const auto* floats = reinterpret_cast<const float*>(bytes);
  switch (image.format) {
    case PixelFormat::kRgba16F:
      return Deinterleave<4>(halves, channels);
    case PixelFormat::kRgba32F:
      return Deinterleave<4>(floats, channels);
    case PixelFormat::kRg16F:
      return Deinterleave<2>(halves, channels);
    case PixelFormat::kRg32F:
      return Deinterleave<2>(floats, channels);
    case PixelFormat::kR32F:
      return Deinterleave<1>(floats, channels);
    default:
      PerItem<Float4> pixels;
      for (int item = 0; item < kBatch; ++item)
        pixels[item] = LoadPixel({AddressOf(bytes), 0, image.format}, item, 0);
      return Deinterleave(pixels, channels);
  }
}

// As DecodeOp does.
inline void TakeOffEncoding(Encoding encoding, Row* color) {
  for (int item = 0; item < kBatch; ++item) {
    const Float4 linear = LinearPixel(encoding, {color[0][item], color[1][item], color[2][item], 0});
    for (int c = 0; c < 3; ++c) color[c][item] = HalfToFloat(FloatToHalf(Channel(linear, c)));
  }
}

// Leaves the samples in `color` and the vectors in `motion`. Returns whether it repaired anything.
inline bool IngestBatch(const IngestOp& op, Row* color, const Row& depth, Row* motion) {
  const PixelConventions conventions = ConventionsOf(op);
  Vec peak = Splat(0);
  Mask good = hn::FirstN(Floats(), kLanes);
  for (int item = 0; item < kBatch; item += kLanes) {
    const lanes::CleanPixel clean =
        lanes::Ingest(conventions, {{Get(color[0], item), Get(color[1], item), Get(color[2], item)},
                                    Get(depth, item),
                                    Get(motion[0], item),
                                    Get(motion[1], item)});
    for (int c = 0; c < 3; ++c) Put(color[c], item, clean.color[c].all);
    Put(color[3], item, clean.depth.all);
    Put(motion[0], item, clean.motion_x.all);
    Put(motion[1], item, clean.motion_y.all);
    good = hn::And(good, clean.good.all);
    peak = hn::Max(peak, clean.peak.all);
  }
  RaisePeak(op.state, hn::GetLane(hn::MaxOfLanes(Floats(), peak)));
  return !hn::AllTrue(Floats(), good);
}

// Writes the window's planes, not the op's. Returns whether it repaired anything.
inline bool IngestWindow(const IngestOp& op, Encoding encoding, const SampleWindow& window) {
  bool repaired = false;
  const int area = window.size.width * window.size.height;
  for (int first = 0; first < area; first += kBatch) {
    const int count = Min(kBatch, area - first);
    Row color[4];
    Row depth[4];
    Row motion[4];
    LoadPixels(op.color, op.render, op.render, window, first, count, color);
    LoadPixels(op.depth, op.render, op.render, window, first, count, depth);
    LoadPixels(op.motion, op.motion_size, op.render, window, first, count, motion);
    if (encoding != Encoding::kNone) TakeOffEncoding(encoding, color);
    repaired |= IngestBatch(op, color, depth[0], motion);

    PerItem<Texel> samples;
    Interleave(color, samples);
    std::memcpy(At<Texel>(window.samples) + first, &samples, count * sizeof(Texel));
    float vectors[2 * kBatch];
    Interleave<2>(motion, vectors);
    std::memcpy(At<Motion>(window.vectors) + first, vectors, count * sizeof(Motion));
  }
  return repaired;
}

inline bool IngestRow(const IngestOp& op, int y) {
  const int64_t first = int64_t{y} * op.render.width;
  return IngestWindow(
      op, Encoding::kNone,
      {op.samples + first * sizeof(Texel), op.vectors + first * sizeof(Motion), {op.render.width, 1}, 0, y});
}

// Most quads have flat alpha and are done at once, so vectors would gain little. Unless the quad's `motion`
// is given, it is read from the op's planes.
inline HWY_NOINLINE void AlphaQuad(const AlphaOp& op, int quad_x, int quad_y, const Motion* motion) {
  UpscaleAlphaQuad(op, quad_x, quad_y, [&] {
    if (motion != nullptr) return *motion;
    return ReadMotion(op.vectors, op.sampling.render, ReadTaps(op.samples, op.sampling, quad_x, quad_y));
  });
}

inline void AlphaRow(const AlphaOp& op, int quad_y) {
  for (int quad_x = 0; quad_x < GridOf(op).width; ++quad_x) AlphaQuad(op, quad_x, quad_y, nullptr);
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
