#include "tests/support/wave_model/arithmetic.h"

#include <array>
#include <cmath>

#include "kernels/base/fp8.h"
#include "tests/support/wave_model/elements.h"

namespace d4r::isa {

float Low(Half2 a) { return model::Element(&a, 0); }
float High(Half2 a) { return model::Element(&a, 1); }
Half2 Pack(float low, float high) { return {{FloatToHalf(low), FloatToHalf(high)}}; }

Half2 PackSaturating(float low, float high) {
  return Pack(std::fmin(low, kLargestHalf), std::fmin(high, kLargestHalf));
}

Half2 PackFinite(float low, float high) {
  return Pack(Clamp(low, -kLargestHalf, kLargestHalf), Clamp(high, -kLargestHalf, kLargestHalf));
}

Half2 PackTowardZero(float low, float high) {
  const auto narrow = [](float value) {
    const uint16_t nearest = FloatToHalf(value);
    return static_cast<uint16_t>(std::abs(HalfToFloat(nearest)) > std::abs(value) ? nearest - 1 : nearest);
  };
  return {{narrow(low), narrow(high)}};
}

Half2 operator+(Half2 a, Half2 b) { return Pack(Low(a) + Low(b), High(a) + High(b)); }
Half2 operator-(Half2 a, Half2 b) { return Pack(Low(a) - Low(b), High(a) - High(b)); }
Half2 operator*(Half2 a, Half2 b) { return Pack(Low(a) * Low(b), High(a) * High(b)); }
Half2 Min(Half2 a, Half2 b) { return Pack(std::fmin(Low(a), Low(b)), std::fmin(High(a), High(b))); }
Half2 Max(Half2 a, Half2 b) { return Pack(std::fmax(Low(a), Low(b)), std::fmax(High(a), High(b))); }
Half2 Abs(Half2 a) { return Pack(std::abs(Low(a)), std::abs(High(a))); }
Half2 Fma(Half2 a, Half2 b, Half2 c) { return Pack(Low(a) * Low(b) + Low(c), High(a) * High(b) + High(c)); }
Half2 ReluOfSum(Half2 a, Half2 b) { return Max(a + b, {}); }

uint32_t PackFp8(float a, float b, float c, float d) {
  return BitCast<uint32_t>(std::array{FloatToFp8(a), FloatToFp8(b), FloatToFp8(c), FloatToFp8(d)});
}

uint32_t PackFp8(Half2 first, Half2 second) {
  return PackFp8(Low(first), High(first), Low(second), High(second));
}

Half2 UnpackLowFp8(uint32_t word) { return Pack(model::Element(&word, 0), model::Element(&word, 1)); }

}  // namespace d4r::isa
