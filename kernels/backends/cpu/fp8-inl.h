// The FP8 of kernels/base/fp8.h, for vectors. In memory a value is a uint8_t.
#if defined(D4R_CPU_FP8_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_FP8_INL_H_
#undef D4R_CPU_FP8_INL_H_
#else
#define D4R_CPU_FP8_INL_H_
#endif

#include "kernels/backends/cpu/vector-inl.h"
#include "kernels/base/fp8.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// A magnitude, saturated, plus a power of two so large that the sum's last bit is worth one step of FP8.
struct Fp8Sum {
  Vec sum, rounder;
};

HWY_INLINE Fp8Sum AddFp8Rounder(Vec value) {
  const Vec magnitude =
      hn::IfThenElse(hn::Abs(value) > Splat(kLargestFp8), Splat(kLargestFp8), hn::Abs(value));
  const Vec binade = hn::And(magnitude, hn::BitCast(Floats(), SplatInt(0x7f800000)));
  const Vec rounder = hn::Max(binade, Splat(kSmallestNormalFp8)) * Splat(0x1p20F);
  return {magnitude + rounder, rounder};
}

HWY_INLINE Vec RoundToFp8(Vec value) {
  const Fp8Sum rounded = AddFp8Rounder(value);
  return hn::CopySign(rounded.sum - rounded.rounder, value);
}

HWY_INLINE Vec LoadFloats(Floats tag, const uint8_t* codes) {
  const IntVec code = hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<uint8_t, Floats>(), codes));
  const IntVec low = hn::And(code, SplatInt(0x7f));
  const Vec steps = hn::ConvertTo(tag, low);
  const Vec normal = hn::BitCast(tag, hn::ShiftLeft<20>(low) + SplatInt((127 - 7) << 23));
  Vec magnitude = hn::IfThenElse(steps < Splat(8), steps * Splat(kSmallestNormalFp8 / 8), normal);
  magnitude = hn::IfThenElse(steps == Splat(0x7f), hn::NaN(tag), magnitude);
  return hn::CopySign(magnitude, hn::BitCast(tag, hn::ShiftLeft<24>(code)));
}

HWY_INLINE void StoreFloats(Floats /*tag*/, Vec value, uint8_t* codes) {
  const Fp8Sum rounded = AddFp8Rounder(value);
  // Eight codes for each binade above the smallest, and the steps from zero that the sum's low bits hold. NaN
  // has the largest exponent.
  const IntVec binades =
      hn::ShiftRight<20>(hn::BitCast(Ints(), rounded.rounder)) - SplatInt((127 - 6 + 20) << 3);
  const IntVec steps = hn::And(hn::BitCast(Ints(), rounded.sum), SplatInt(31));
  const IntVec sign = hn::And(hn::ShiftRight<24>(hn::BitCast(Ints(), value)), SplatInt(0x80));
  const hn::Rebind<uint8_t, Floats> byte_tag;
  hn::StoreU(hn::DemoteTo(byte_tag, hn::Or(hn::Min(binades + steps, SplatInt(0x7f)), sign)), byte_tag, codes);
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
