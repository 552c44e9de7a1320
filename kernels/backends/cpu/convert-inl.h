// Moves values between the rows of a batch and memory, where an item's channels lie together.
#if defined(D4R_CPU_CONVERT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_CONVERT_INL_H_
#undef D4R_CPU_CONVERT_INL_H_
#else
#define D4R_CPU_CONVERT_INL_H_
#endif

#include <span>

#include "kernels/backends/cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Highway's stand-ins for F16C truncate and know no infinity, so other targets convert lane by lane.
inline constexpr bool kHasF16c = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadFloats(Tag tag, const float* from) {
  return hn::LoadU(tag, from);
}

template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadFloats(Tag tag, const uint16_t* halves) {
  if constexpr (kHasF16c) {
    const hn::Rebind<hwy::float16_t, Tag> half_tag;
    return hn::PromoteTo(tag, hn::BitCast(half_tag, hn::LoadU(hn::Rebind<uint16_t, Tag>(), halves)));
  } else {
    float lanes[hn::MaxLanes(Tag())];
    for (float& lane : lanes) lane = HalfToFloat(*halves++);
    return hn::LoadU(tag, lanes);
  }
}

template <typename Tag>
HWY_INLINE void StoreFloats(Tag tag, hn::Vec<Tag> value, float* to) {
  hn::StoreU(value, tag, to);
}

template <typename Tag>
HWY_INLINE void StoreFloats(Tag tag, hn::Vec<Tag> value, uint16_t* halves) {
  if constexpr (kHasF16c) {
    const hn::Rebind<uint16_t, Tag> bits_tag;
    hn::StoreU(hn::BitCast(bits_tag, hn::DemoteTo(hn::Rebind<hwy::float16_t, Tag>(), value)), bits_tag,
               halves);
  } else {
    float lanes[hn::MaxLanes(Tag())];
    hn::StoreU(value, tag, lanes);
    for (const float lane : lanes) *halves++ = FloatToHalf(lane);
  }
}

HWY_INLINE Vec RoundToHalf(Vec value) {
  uint16_t halves[kLanes];
  StoreFloats(Floats(), value, halves);
  return LoadFloats(Floats(), halves);
}

// Takes the lanes of all the vectors as one matrix with kColumns columns, a power of two. Each round of
// gathering even lanes before odd ones rotates the bits of a lane's index by one place.
template <unsigned kColumns, int kCount>
HWY_INLINE void Transpose([[maybe_unused]] Vec (&vectors)[kCount]) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kColumns > 1 && kCount > 1) {
    Vec dealt[kCount];
    D4R_UNROLL
    for (int i = 0; i < kCount / 2; ++i) {
      dealt[i] = hn::ConcatEven(Floats(), vectors[2 * i + 1], vectors[2 * i]);
      dealt[kCount / 2 + i] = hn::ConcatOdd(Floats(), vectors[2 * i + 1], vectors[2 * i]);
    }
    D4R_UNROLL
    for (int i = 0; i < kCount; ++i) vectors[i] = dealt[i];
    Transpose<kColumns / 2>(vectors);
  }
#endif
}

// From kBatch consecutive items of kChannels halves or floats.
template <int kChannels, typename Number>
void Deinterleave(const Number* items, Row* rows) {
  for (int item = 0; item < kBatch; item += kLanes) {
    Vec vectors[kChannels];
    D4R_UNROLL
    for (int i = 0; i < kChannels; ++i)
      vectors[i] = LoadFloats(Floats(), items + item * kChannels + i * kLanes);
    Transpose<kChannels>(vectors);
    D4R_UNROLL
    for (int c = 0; c < kChannels; ++c) Put(rows[c], item, vectors[c]);
  }
}

template <int kChannels, typename Number>
void Interleave(const Row* rows, Number* items) {
  for (int item = 0; item < kBatch; item += kLanes) {
    Vec vectors[kChannels];
    D4R_UNROLL
    for (int c = 0; c < kChannels; ++c) vectors[c] = Get(rows[c], item);
    Transpose<kLanes>(vectors);
    D4R_UNROLL
    for (int i = 0; i < kChannels; ++i)
      StoreFloats(Floats(), vectors[i], items + item * kChannels + i * kLanes);
  }
}

inline void Deinterleave(const PerItem<Texel>& texels, Row* rows) {
  Deinterleave<4>(reinterpret_cast<const uint16_t*>(&texels), rows);
}
inline void Deinterleave(const PerItem<Float4>& pixels, Row* rows) {
  Deinterleave<4>(reinterpret_cast<const float*>(&pixels), rows);
}
inline void Interleave(const Row* rows, PerItem<Texel>& texels) {
  Interleave<4>(rows, reinterpret_cast<uint16_t*>(&texels));
}
inline void Interleave(const Row* rows, PerItem<Float4>& pixels) {
  Interleave<4>(rows, reinterpret_cast<float*>(&pixels));
}

// Each item's texel of a plane, into four rows. Plain loads, since gather instructions are slow on many CPUs.
inline void GatherTexels(const Texel* plane, const PerItem<int>& index, Row* rows) {
  PerItem<Texel> texels;
  D4R_UNROLL
  for (int item = 0; item < kBatch; ++item) texels[item] = plane[index[item]];
  Deinterleave(texels, rows);
}

// The texels at (x + step_x, y + step_y). A place outside repeats the nearest one inside.
inline void GatherTexels(const Texel* plane, Extent size, const PerItem<int>& x, const PerItem<int>& y,
                         int step_x, int step_y, Row* rows) {
  PerItem<int> index;
  for (int item = 0; item < kBatch; item += kLanes) {
    Put(index, item, NearestIndex(Get(x, item) + SplatInt(step_x), Get(y, item) + SplatInt(step_y), size));
  }
  GatherTexels(plane, index, rows);
}

// Each item's pair of floats.
inline void GatherVectors(const float* plane, const PerItem<int>& index, Row& x, Row& y) {
  for (int item = 0; item < kBatch; ++item) {
    const float* vector = plane + 2 * int64_t{index[item]};
    x[item] = vector[0];
    y[item] = vector[1];
  }
}

inline void ScatterTexels(const Row* rows, std::span<const int> items, const PerItem<int>& index,
                          Texel* plane) {
  PerItem<Texel> texels;
  Interleave(rows, texels);
  D4R_UNROLL
  for (const int item : items) plane[index[item]] = texels[item];
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
