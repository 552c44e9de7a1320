// The vector type of a target, and arithmetic on it. Like every -inl.h file, this one is compiled once for
// each target, which is what the unusual include guard allows.
#if defined(D4R_CPU_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_VECTOR_INL_H_
#undef D4R_CPU_VECTOR_INL_H_
#else
#define D4R_CPU_VECTOR_INL_H_
#endif

#include "hwy/highway.h"
#include "kernels/backends/cpu/batch.h"
#include "kernels/base/scalar.h"

// An array of vectors stays in registers only if the loops over it are unrolled.
#define D4R_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Ints = hn::RebindToSigned<Floats>;
using Vec = hn::Vec<Floats>;
using IntVec = hn::Vec<Ints>;
using Mask = hn::Mask<Floats>;
inline constexpr int kLanes = hn::MaxLanes(Floats());

HWY_INLINE Vec Splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE IntVec SplatInt(int value) { return hn::Set(Ints(), value); }

// `item` is a multiple of kLanes.
HWY_INLINE Vec Get(const Row& row, int item) { return hn::Load(Floats(), &row[item]); }
HWY_INLINE void Put(Row& row, int item, Vec value) { hn::Store(value, Floats(), &row[item]); }
HWY_INLINE IntVec Get(const PerItem<int>& row, int item) { return hn::Load(Ints(), &row[item]); }
HWY_INLINE void Put(PerItem<int>& row, int item, IntVec value) { hn::Store(value, Ints(), &row[item]); }

// In a row-major plane, the place nearest to (x, y).
HWY_INLINE IntVec NearestIndex(IntVec x, IntVec y, Extent size) {
  return hn::Clamp(y, SplatInt(0), SplatInt(size.height - 1)) * SplatInt(size.width) +
         hn::Clamp(x, SplatInt(0), SplatInt(size.width - 1));
}

HWY_INLINE Vec Bound(Vec value, Vec low, Vec high) { return hn::Min(hn::Max(value, low), high); }
HWY_INLINE Vec Bound(Vec value, float low, float high) { return Bound(value, Splat(low), Splat(high)); }
HWY_INLINE Vec Mix(Vec from, Vec to, Vec amount) { return hn::MulAdd(to - from, amount, from); }

// Coefficients go from the constant term up.
template <typename... Higher>
HWY_INLINE Vec Polynomial(Vec x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, higher...), x, Splat(constant));
  }
}

// For positive, finite x. An estimate and a Newton step take a fraction of the time of a root and a division.
HWY_INLINE Vec InverseSqrt(Vec x) {
  const Vec estimate = hn::ApproximateReciprocalSqrt(x);
  return estimate * hn::NegMulAdd(x * estimate, Splat(0.5F) * estimate, Splat(1.5F));
}

// For x below 127, to 4e-6 of the result. Never less than 2^-125.
HWY_INLINE Vec Exp2(Vec x) {
  // Adding this rounds to a whole number and leaves it in the low bits.
  const Vec rounder = Splat(0x1.8p23F);
  x = hn::Max(x, Splat(-125));
  const Vec whole = x + rounder;
  const Vec power =
      Polynomial(x - (whole - rounder), 0.9999993F, 0.6931218F, 0.2402475F, 0.0559179F, 0.009570086F);
  return hn::BitCast(Floats(), hn::BitCast(Ints(), power) + hn::ShiftLeft<23>(hn::BitCast(Ints(), whole)));
}

// For positive, normal x, to within 2e-5.
HWY_INLINE Vec Log2(Vec x) {
  const auto bits = hn::BitCast(Ints(), x);
  const auto exponent = hn::ShiftRight<23>(bits) - SplatInt(127);
  const Vec fraction = hn::BitCast(Floats(), bits - hn::ShiftLeft<23>(exponent)) - Splat(1);
  return hn::ConvertTo(Floats(), exponent) +
         Polynomial(fraction, 1.251677e-05F, 1.441685F, -0.7079945F, 0.4136335F, -0.1921981F, 0.04487421F);
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
