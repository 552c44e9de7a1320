// Packed halves and FP8 codes. Like the matrix instructions they are compiled once, optimised and without a
// sanitizer, since they touch only registers. Part of isa.h.
#pragma once

#include <cstdint>

namespace d4r::isa {

struct alignas(4) Half2 {
  uint16_t half[2];
};

[[gnu::const]] float Low(Half2 a);
[[gnu::const]] float High(Half2 a);
[[gnu::const]] Half2 Pack(float low, float high);
[[gnu::const]] Half2 PackSaturating(float low, float high);
[[gnu::const]] Half2 PackFinite(float low, float high);
[[gnu::const]] Half2 PackTowardZero(float low, float high);

[[gnu::const]] Half2 operator+(Half2 a, Half2 b);
[[gnu::const]] Half2 operator-(Half2 a, Half2 b);
[[gnu::const]] Half2 operator*(Half2 a, Half2 b);
[[gnu::const]] Half2 Min(Half2 a, Half2 b);
[[gnu::const]] Half2 Max(Half2 a, Half2 b);
[[gnu::const]] Half2 Abs(Half2 a);
[[gnu::const]] Half2 Fma(Half2 a, Half2 b, Half2 c);
[[gnu::const]] Half2 ReluOfSum(Half2 a, Half2 b);

[[gnu::const]] uint32_t PackFp8(float a, float b, float c, float d);
[[gnu::const]] uint32_t PackFp8(Half2 first, Half2 second);
[[gnu::const]] Half2 UnpackLowFp8(uint32_t word);

template <bool kHigh>
Half2 UnpackFp8(uint32_t word) {
  return UnpackLowFp8(kHigh ? word >> 16 : word);
}

}  // namespace d4r::isa
