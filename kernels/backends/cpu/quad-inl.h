// What the front and back stages both know about a batch of quads, and the features made from it. A batch of
// tokens is worked in four passes, each on the same quad of every token.
#if defined(D4R_CPU_QUAD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_QUAD_INL_H_
#undef D4R_CPU_QUAD_INL_H_
#else
#define D4R_CPU_QUAD_INL_H_
#endif

#include "kernels/backends/cpu/convert-inl.h"
#include "kernels/ops/temporal_rules.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Items from `count` on repeat the last token, and are never stored.
struct TokenBatch {
  TokenBatch(DeviceAddress tokens, Extent grid, int batch)
      : count(Min(kBatch, grid.width * grid.height - batch * kBatch)) {
    int column = batch * kBatch % grid.width;
    int row = batch * kBatch / grid.width;
    for (int item = 0; item < kBatch; ++item) {
      x[item] = column;
      y[item] = row;
      places.halves[item] = At<uint16_t>(tokens) + (int64_t{row} * grid.width + column) * kTokenChannels;
      places.inside[item] = item < count;
      if (item + 1 < count && ++column == grid.width) {
        column = 0;
        ++row;
      }
    }
  }

  PerItem<int> x, y;
  TokenPlaces places;
  int count;
};

struct QuadBatch {
  QuadBatch(const TokenBatch& tokens, int quad) : count(tokens.count) {
    for (int item = 0; item < kBatch; ++item) {
      x[item] = 2 * tokens.x[item] + quad % 2;
      y[item] = 2 * tokens.y[item] + quad / 2;
    }
  }

  PerItem<int> x, y;
  int count;
};

// The 3x3 samples around each quad, in reading order.
struct Neighborhood {
  Row taps[9][4];
  Row low[4], high[4];   // over the taps
  Row phase_x, phase_y;  // as in NearestSample
  PerItem<int> center_x, center_y;
};

// The quads' texels of a pair of HistoryPlanes.
struct QuadHistory {
  Row pixels[4][4];
  Row memory[4];
};

// FindNearestSample, for a batch.
inline void FindNearestSamples(const PerItem<int>& quad, float scale, float jitter, PerItem<int>& index,
                               Row& phase) {
  for (int item = 0; item < kBatch; item += kLanes) {
#if HWY_NATIVE_FMA
    const Vec center = Polynomial(hn::ConvertTo(Floats(), hn::Load(Ints(), &quad[item])), 1, 2.F);
    const Vec position = Polynomial(center, jitter, scale);
    const Vec whole = hn::Floor(position);
    hn::Store(hn::ConvertTo(Ints(), whole), Ints(), &index[item]);
    Put(phase, item, whole + Splat(0.5F) - position);
#else
    // Rounding twice could pick another sample.
    for (int i = item; i < item + kLanes; ++i) {
      const NearestSample nearest = FindNearestSample(quad[i], scale, jitter);
      index[i] = nearest.index;
      phase[i] = nearest.phase;
    }
#endif
  }
}

inline void LoadNeighborhood(DeviceAddress samples, const Sampling& sampling, const QuadBatch& quads,
                             Neighborhood& near) {
  FindNearestSamples(quads.x, sampling.scale_x, sampling.jitter_x, near.center_x, near.phase_x);
  FindNearestSamples(quads.y, sampling.scale_y, sampling.jitter_y, near.center_y, near.phase_y);
  const Extent size = sampling.render;
  PerItem<Texel> texels[9];
  for (int item = 0; item < kBatch; ++item) {
    const int x = near.center_x[item];
    const int y = near.center_y[item];
    if (x > 0 && y > 0 && x < size.width - 1 && y < size.height - 1) {
      const Texel* center = At<const Texel>(samples) + int64_t{y} * size.width + x;
      D4R_UNROLL
      for (int tap = 0; tap < 9; ++tap)
        texels[tap][item] = center[(tap / 3 - 1) * int64_t{size.width} + tap % 3 - 1];
    } else {
      for (int tap = 0; tap < 9; ++tap) {
        const int64_t row = Clamp(y + tap / 3 - 1, 0, size.height - 1);
        texels[tap][item] =
            At<const Texel>(samples)[row * size.width + Clamp(x + tap % 3 - 1, 0, size.width - 1)];
      }
    }
  }
  for (int tap = 0; tap < 9; ++tap) Deinterleave(texels[tap], near.taps[tap]);

  for (int c = 0; c < 4; ++c) {
    for (int item = 0; item < kBatch; item += kLanes) {
      Vec low = Get(near.taps[0][c], item);
      Vec high = low;
      D4R_UNROLL
      for (int tap = 1; tap < 9; ++tap) {
        low = hn::Min(low, Get(near.taps[tap][c], item));
        high = hn::Max(high, Get(near.taps[tap][c], item));
      }
      Put(near.low[c], item, low);
      Put(near.high[c], item, high);
    }
  }
}

// Along one axis, from the centre of a quad's pixel (0 or 1) to a sample (0 to 2), in render pixels.
HWY_INLINE Vec TapOffset(Vec phase, float scale, int pixel, int tap) {
  return phase + Splat(static_cast<float>(tap - 1) - scale * (static_cast<float>(pixel) - 0.5F));
}

// Finds a quad's texels in a pair of HistoryPlanes.
struct HistoryTexels {
  Texel& Pixel(int x, int y, int pixel) const {
    return At<Texel>(planes.color)[(2 * y + pixel / 2) * (2 * quads_across) + 2 * x + pixel % 2];
  }
  Texel& Memory(int x, int y) const { return At<Texel>(planes.memory)[y * quads_across + x]; }

  HistoryPlanes planes;
  int64_t quads_across;
};

inline void LoadHistory(const HistoryPlanes& planes, Extent tokens, const QuadBatch& quads,
                        QuadHistory& history) {
  const HistoryTexels from = {planes, 2 * tokens.width};
  PerItem<Texel> pixels[4];
  PerItem<Texel> memory;
  for (int item = 0; item < kBatch; ++item) {
    D4R_UNROLL
    for (int p = 0; p < 4; ++p) pixels[p][item] = from.Pixel(quads.x[item], quads.y[item], p);
    memory[item] = from.Memory(quads.x[item], quads.y[item]);
  }
  for (int p = 0; p < 4; ++p) Deinterleave(pixels[p], history.pixels[p]);
  Deinterleave(memory, history.memory);
}

inline void StoreHistory(const QuadHistory& history, const QuadBatch& quads, const HistoryPlanes& planes,
                         Extent tokens) {
  const HistoryTexels to = {planes, 2 * tokens.width};
  PerItem<Texel> pixels[4];
  PerItem<Texel> memory;
  for (int p = 0; p < 4; ++p) Interleave(history.pixels[p], pixels[p]);
  Interleave(history.memory, memory);
  for (int item = 0; item < quads.count; ++item) {
    D4R_UNROLL
    for (int p = 0; p < 4; ++p) to.Pixel(quads.x[item], quads.y[item], p) = pixels[p][item];
    to.Memory(quads.x[item], quads.y[item]) = memory[item];
  }
}

HWY_INLINE Vec Squash(Vec x) { return x * InverseSqrt(hn::MulAdd(x, x, Splat(1))); }
HWY_INLINE Vec LumaOf(Vec r, Vec g, Vec b) { return hn::MulAdd(Splat(0.25F), r + b, Splat(0.5F) * g); }
HWY_INLINE Vec LumaOf(const Row* color, int item) {
  return LumaOf(Get(color[0], item), Get(color[1], item), Get(color[2], item));
}

// Where each kind of feature starts.
enum Feature {
  kTapTones = 0,
  kHistoryTones = 9,
  kHistoryErrors = 13,
  kHistoryWeights = 17,
  kRedBlueChange = 21,
  kGreenChange,
  kOutsideRange,
  kPhaseX,
  kPhaseY,
  kRatio,
  kMemory,
  kRangeOrBlur = kMemory + 4,
};
static_assert(kRangeOrBlur == kQuadFeatures - 1);

// The weight of a tap in the bilinear filter at a pixel.
HWY_INLINE Vec Tent(Vec phase, float scale, int pixel, int tap) {
  return hn::Max(Splat(1) - hn::Abs(TapOffset(phase, scale, pixel, tap)), Splat(0));
}

HWY_INLINE void DescribeTones(const Neighborhood& near, const QuadHistory& warped, const Sampling& sampling,
                              int item, Row* features) {
  const Vec four = Splat(4);
  Vec tones[9];
  D4R_UNROLL
  for (int tap = 0; tap < 9; ++tap) tones[tap] = Squash(LumaOf(near.taps[tap], item));
  const Vec center = tones[4];
  D4R_UNROLL
  for (int tap = 0; tap < 9; ++tap) {
    Put(features[kTapTones + tap], item,
        tap == 4 ? Polynomial(center, -1, 2.F) : four * (tones[tap] - center));
  }

  const Vec phase_x = Get(near.phase_x, item);
  const Vec phase_y = Get(near.phase_y, item);
  const float scale_x = sampling.scale_x;
  const float scale_y = sampling.scale_y;
  D4R_UNROLL
  for (int p = 0; p < 4; ++p) {
    Vec bilinear = Splat(0);
    D4R_UNROLL
    for (int j = 0; j < 3; ++j) {
      Vec across = Splat(0);
      D4R_UNROLL
      for (int i = 0; i < 3; ++i)
        across = hn::MulAdd(Tent(phase_x, scale_x, p % 2, i), tones[3 * j + i], across);
      bilinear = hn::MulAdd(Tent(phase_y, scale_y, p / 2, j), across, bilinear);
    }
    const Vec tone = Squash(LumaOf(warped.pixels[p], item));
    Put(features[kHistoryTones + p], item, four * (tone - center));
    Put(features[kHistoryErrors + p], item, four * (tone - bilinear));
    Put(features[kHistoryWeights + p], item,
        Splat(0.25F) * Log2(Get(warped.pixels[p][3], item) + Splat(0.0625F)));
  }
}

HWY_INLINE void DescribeColors(const Neighborhood& near, const QuadHistory& warped, int item, Row* features) {
  Vec mean[3];
  Vec change[3];
  Vec outside = Splat(0);
  Vec range = Splat(0);
  D4R_UNROLL
  for (int c = 0; c < 3; ++c) {
    mean[c] = Splat(0.25F) * (Get(warped.pixels[0][c], item) + Get(warped.pixels[1][c], item) +
                              Get(warped.pixels[2][c], item) + Get(warped.pixels[3][c], item));
    change[c] = mean[c] - Get(near.taps[4][c], item);
    outside += hn::Abs(mean[c] - Bound(mean[c], Get(near.low[c], item), Get(near.high[c], item)));
    range += Get(near.high[c], item) - Get(near.low[c], item);
  }
  const Vec contrast = Splat(4) / (Splat(0.5F) + LumaOf(near.high, item) + LumaOf(mean[0], mean[1], mean[2]));
  Put(features[kRedBlueChange], item, contrast * (change[0] - change[2]));
  Put(features[kGreenChange], item, contrast * hn::NegMulAdd(Splat(0.5F), change[0] + change[2], change[1]));
  Put(features[kOutsideRange], item, contrast * outside);
  Put(features[kRangeOrBlur], item, Splat(0.25F) * contrast * range);
}

// Fills kQuadFeatures rows. The last is the range of the samples; the front stage replaces it.
inline void Describe(const Neighborhood& near, const QuadHistory& warped, const Sampling& sampling,
                     Row* features) {
  for (int item = 0; item < kBatch; item += kLanes) {
    DescribeTones(near, warped, sampling, item, features);
    DescribeColors(near, warped, item, features);
    Put(features[kPhaseX], item, Splat(2) * Get(near.phase_x, item));
    Put(features[kPhaseY], item, Splat(2) * Get(near.phase_y, item));
    Put(features[kRatio], item, Splat(1.5F * (sampling.scale_x + sampling.scale_y - 1)));
    for (int c = 0; c < 4; ++c) Put(features[kMemory + c], item, Get(warped.memory[c], item));
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
