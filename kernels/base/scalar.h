// Scalar arithmetic that reads the same on the host and in GPU kernels, which have no C library.
#pragma once

#include "kernels/base/image.h"

namespace d4r {

inline constexpr float kLargestHalf = 65504;

struct Float4 {
  float x, y, z, w;
};

template <typename To, typename From>
D4R_INLINE To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

// A NaN in `a` gives `b`.
#if defined(__CUDA_ARCH__)
D4R_INLINE float Min(float a, float b) { return fminf(a, b); }
D4R_INLINE float Max(float a, float b) { return fmaxf(a, b); }
#elif defined(__AMDGCN__)
D4R_INLINE float Min(float a, float b) { return __builtin_fminf(a, b); }
D4R_INLINE float Max(float a, float b) { return __builtin_fmaxf(a, b); }
#else
D4R_INLINE float Min(float a, float b) { return a < b ? a : b; }
D4R_INLINE float Max(float a, float b) { return a > b ? a : b; }
#endif
D4R_INLINE int Min(int a, int b) { return a < b ? a : b; }
D4R_INLINE int Max(int a, int b) { return a > b ? a : b; }

// NaN gives `low`.
template <typename T>
D4R_INLINE T Clamp(T value, T low, T high) {
  return Min(Max(value, low), high);
}

D4R_INLINE float Abs(float value) { return __builtin_fabsf(value); }
D4R_INLINE float Floor(float value) { return __builtin_floorf(value); }
D4R_INLINE float Sqrt(float value) { return __builtin_sqrtf(value); }
D4R_INLINE float Fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
#if defined(__CUDA_ARCH__)
D4R_INLINE float Exp2(float x) { return exp2f(x); }
D4R_INLINE float Log2(float x) { return __log2f(x); }
#elif defined(__AMDGCN__)
D4R_INLINE float Exp2(float x) { return __builtin_amdgcn_exp2f(x); }
D4R_INLINE float Log2(float x) { return __builtin_amdgcn_logf(x); }
#else
D4R_INLINE float Exp2(float x) { return __builtin_exp2f(x); }
D4R_INLINE float Log2(float x) { return __builtin_log2f(x); }
#endif
D4R_INLINE float Lerp(float from, float to, float amount) { return from + (to - from) * amount; }
D4R_INLINE bool IsFinite(float value) { return Abs(value) <= 3.4028234e38F; }

#if defined(__CUDA_ARCH__)
D4R_INLINE float HalfToFloat(uint16_t bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
D4R_INLINE uint16_t FloatToHalf(float value) {
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#elif defined(__AMDGCN__)
D4R_INLINE float HalfToFloat(uint16_t bits) { return BitCast<_Float16>(bits); }
D4R_INLINE uint16_t FloatToHalf(float value) { return BitCast<uint16_t>(static_cast<_Float16>(value)); }
#else
// In integers: without F16C the compiler's own conversions are slow library calls.
D4R_INLINE float HalfToFloat(uint16_t bits) {
  const uint32_t magnitude = bits & 0x7fffU;
  float value = BitCast<float>((magnitude << 13) + (112U << 23));
  if (magnitude < 0x400U) value = static_cast<float>(magnitude) * 0x1p-24F;
  if (magnitude >= 0x7c00U) value = BitCast<float>((magnitude << 13) | 0x7f800000U);
  return BitCast<float>(BitCast<uint32_t>(value) | (bits & 0x8000U) << 16);
}
D4R_INLINE uint16_t FloatToHalf(float value) {
  const uint32_t magnitude = BitCast<uint32_t>(value) & 0x7fffffffU;
  uint32_t bits = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
  // Adding a half leaves a subnormal's rounded mantissa in the low bits.
  if (magnitude < 113U << 23) bits = BitCast<uint32_t>(Abs(value) + 0.5F) - BitCast<uint32_t>(0.5F);
  if (magnitude >= 143U << 23) bits = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
  return static_cast<uint16_t>(bits | (BitCast<uint32_t>(value) >> 16 & 0x8000U));
}
#endif

}  // namespace d4r
