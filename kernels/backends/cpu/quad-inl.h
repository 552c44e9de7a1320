// What the front and back stages both know about a batch of quads, and the features made from it. A batch of
// tokens is worked in four passes, each on the same quad of every token.
#if defined(D4R_CPU_QUAD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_QUAD_INL_H_
#undef D4R_CPU_QUAD_INL_H_
#else
#define D4R_CPU_QUAD_INL_H_
#endif

#include "kernels/backends/cpu/lanes-inl.h"
#include "kernels/backends/cpu/tokens-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

inline constexpr int kWidestToken = ChannelsOf(TokenKind::kBytes);

// One quad of each token. The nearest quad inside stands in for one beyond the grid.
struct QuadBatch {
  QuadBatch() = default;
  // Items from `count` on are stand-ins too.
  QuadBatch(const Places& tokens, int count, Extent grid, int quad) : pixel_pitch(kTokenSide * grid.width) {
    for (int item = 0; item < kBatch; item += kLanes) {
      const IntVec column =
          hn::Min(SplatInt(2) * Get(tokens.x, item) + SplatInt(quad % 2), SplatInt(2 * grid.width - 1));
      const IntVec row =
          hn::Min(SplatInt(2) * Get(tokens.y, item) + SplatInt(quad / 2), SplatInt(2 * grid.height - 1));
      Put(x, item, column);
      Put(y, item, row);
      Put(memory, item, row * SplatInt(2 * grid.width) + column);
      Put(first_pixel, item, SplatInt(2) * (row * SplatInt(pixel_pitch) + column));
    }
    int found = 0;
    for (int item = 0; item < count; ++item) {
      if (tokens.x[item] < grid.width && tokens.y[item] < grid.height) own[found++] = item;
    }
    own_count = found;
  }

  // The items that are no stand-ins. Only these are stored.
  std::span<const int> Own() const { return {own.values, static_cast<size_t>(own_count)}; }
  int PixelOffset(int pixel) const { return pixel / 2 * pixel_pitch + pixel % 2; }

  PerItem<int> x, y;
  PerItem<int> memory, first_pixel;  // texels from the start of the HistoryPlanes
  PerItem<int> own;
  int pixel_pitch;
  int own_count;
};

// Along one axis, each quad's NearestSample, with its index counted from `origin`.
struct NearestRows {
  void Find(const PerItem<int>& quad, float render_scale, float jitter, int origin) {
    scale = render_scale;
    for (int item = 0; item < kBatch; item += kLanes) {
      const lanes::NearestSample nearest = lanes::FindNearestSample(Get(quad, item), scale, jitter);
      Put(index, item, nearest.index.all - SplatInt(origin));
      Put(phase, item, nearest.phase.all);
    }
  }

  HWY_INLINE lanes::NearestSample At(int item) const { return {Get(index, item), Get(phase, item), scale}; }

  PerItem<int> index;
  Row phase;
  float scale;
};

// Each quad's Taps.
struct TapRows {
  // `window` holds all of them that are inside the render.
  void Load(const SampleWindow& window, const Sampling& sampling, const QuadBatch& quads) {
    x.Find(quads.x, sampling.scale_x, sampling.jitter_x, window.left);
    y.Find(quads.y, sampling.scale_y, sampling.jitter_y, window.top);
    for (int tap = 0; tap < 9; ++tap) {
      GatherTexels(d4r::At<const Texel>(window.samples), window.size, x.index, y.index, tap % 3 - 1,
                   tap / 3 - 1, taps[tap]);
    }
  }

  HWY_INLINE lanes::Taps At(int item) const {
    lanes::Taps own;
    own.x = x.At(item);
    own.y = y.At(item);
    D4R_UNROLL
    for (int tap = 0; tap < 9; ++tap) own.at[tap] = lanes::FromRows<lanes::Texel>(taps[tap], item);
    return own;
  }

  NearestRows x, y;
  Row taps[9][4];
};

// Each quad's QuadHistory.
struct HistoryRows {
  void Load(HistoryPlanes planes, const QuadBatch& quads) {
    for (int p = 0; p < 4; ++p)
      GatherTexels(d4r::At<const Texel>(planes.color) + quads.PixelOffset(p), quads.first_pixel, pixel(p));
    GatherTexels(d4r::At<const Texel>(planes.memory), quads.memory, memory());
  }

  void Store(HistoryPlanes planes, const QuadBatch& quads) {
    for (int p = 0; p < 4; ++p)
      ScatterTexels(pixel(p), quads.Own(), quads.first_pixel,
                    d4r::At<Texel>(planes.color) + quads.PixelOffset(p));
    ScatterTexels(memory(), quads.Own(), quads.memory, d4r::At<Texel>(planes.memory));
  }

  void RoundToHalves() {
    for (Row& row : rows) {
      for (int item = 0; item < kBatch; item += kLanes) Put(row, item, RoundToHalf(Get(row, item)));
    }
  }

  HWY_INLINE lanes::QuadHistory At(int item) const { return lanes::FromRows<lanes::QuadHistory>(rows, item); }
  Row* pixel(int index) { return rows + 4 * index; }
  Row* memory() { return pixel(4); }

  Row rows[sizeof(QuadHistory) / sizeof(float)];
};

// Fills kQuadFeatures rows. The front stage has a `blur`.
inline void Describe(const TapRows& taps, const HistoryRows& warped, const Row* blur, Row* rows) {
  for (int item = 0; item < kBatch; item += kLanes) {
    lanes::QuadFeatures features = DescribeQuad(WithRange(taps.At(item)), warped.At(item));
    if (blur != nullptr) features.range_or_blur = Get(*blur, item);
    ToRows(features, rows, item);
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
