// The transfer functions of sRGB (IEC 61966-2-1) and PQ (SMPTE ST 2084), for values that are not negative.
#pragma once

#include "kernels/base/scalar.h"

namespace d4r {
namespace encoding_detail {

// Linear 1 is 100 nits, so PQ's whole range fits a half.
inline constexpr float kPqPeak = 100;
inline constexpr float kPqM1 = 2610.F / 16384;
inline constexpr float kPqM2 = 2523.F / 32;
inline constexpr float kPqC1 = 107.F / 128;
inline constexpr float kPqC2 = 2413.F / 128;
inline constexpr float kPqC3 = 2392.F / 128;

D4R_INLINE float Power(float base, float exponent) { return base > 0 ? Exp2(exponent * Log2(base)) : 0; }

}  // namespace encoding_detail

D4R_INLINE float ToLinear(Encoding encoding, float value) {
  using namespace encoding_detail;
  if (encoding == Encoding::kSrgb) {
    return value <= 0.04045F ? value * (1 / 12.92F) : Power((value + 0.055F) * (1 / 1.055F), 2.4F);
  }
  if (encoding != Encoding::kPq) return value;
  const float root = Power(Min(value, 1.F), 1 / kPqM2);
  return kPqPeak * Power((root - kPqC1) / (kPqC2 - kPqC3 * root), 1 / kPqM1);
}

D4R_INLINE float FromLinear(Encoding encoding, float value) {
  using namespace encoding_detail;
  if (encoding == Encoding::kSrgb) {
    return value <= 0.0031308F ? 12.92F * value : 1.055F * Power(value, 1 / 2.4F) - 0.055F;
  }
  if (encoding != Encoding::kPq) return value;
  const float power = Power(Min(value * (1 / kPqPeak), 1.F), kPqM1);
  return Power((kPqC1 + kPqC2 * power) / (1 + kPqC3 * power), kPqM2);
}

}  // namespace d4r
