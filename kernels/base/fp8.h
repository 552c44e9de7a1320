// FP8 as every back end must have it: OCP e4m3, rounded to nearest even, saturating at 448. Infinity
// saturates too; NaN is the code 0x7f, with either sign.
#pragma once

#include "kernels/base/scalar.h"

namespace d4r {

inline constexpr float kLargestFp8 = 448;
inline constexpr float kSmallestNormalFp8 = 0x1p-6F;

D4R_INLINE float RoundToFp8(float value) {
  const float magnitude = Abs(value) > kLargestFp8 ? kLargestFp8 : Abs(value);
  const float binade = Max(BitCast<float>(BitCast<uint32_t>(magnitude) & 0x7f800000U), kSmallestNormalFp8);
  // The sum's last bit is worth an eighth of the binade, so the addition does the rounding.
  return __builtin_copysignf(magnitude + binade * 0x1p20F - binade * 0x1p20F, value);
}

// Divided by 256, an FP8 value is a half with the same exponent field, subnormals included.
D4R_INLINE uint8_t FloatToFp8(float value) {
  const uint32_t half = FloatToHalf(RoundToFp8(value) * 0x1p-8F);
  return static_cast<uint8_t>((half >> 8 & 0x80U) | Min(static_cast<int>(half >> 7 & 0xffU), 0x7f));
}

D4R_INLINE float Fp8ToFloat(uint8_t code) {
  const uint32_t magnitude = code & 0x7fU;
  const uint32_t half = (code & 0x80U) << 8 | (magnitude == 0x7fU ? 0x7e00U : magnitude << 7);
  return HalfToFloat(static_cast<uint16_t>(half)) * 0x1p8F;
}

inline constexpr int kProbeChannels = 32;
inline constexpr int kProbeBatch = 64 * kProbeChannels;

// Runs a back end's own conversions, as its FP8 kernels use them, so that they can be held to the above.
struct Fp8ProbeOp {
  DeviceAddress halves;
  DeviceAddress codes;
  DeviceAddress from_floats;  // out: the code of each half times `scale`
  DeviceAddress from_halves;  // out: the code of each half; unspecified for NaN
  DeviceAddress decoded;      // out: each of `codes` as a half
  float scale;
  int32_t batches;  // of kProbeBatch values
};

}  // namespace d4r
