// The transfer functions of sRGB (IEC 61966-2-1) and PQ (SMPTE ST 2084), for values that are not negative.
// In the language that C++ and GLSL share: see kernels/ops/math/constants.h.

// Linear 1 is 100 nits, so PQ's whole range fits a half.
const float kPqPeak = 100.F;
const float kPqM1 = 2610.F / 16384;
const float kPqM2 = 2523.F / 32;
const float kPqC1 = 107.F / 128;
const float kPqC2 = 2413.F / 128;
const float kPqC3 = 2392.F / 128;

D4R_RULE float Power(float base, float exponent) { return base > 0 ? Exp2(exponent * Log2(base)) : 0; }

D4R_RULE float SrgbToLinear(float value) {
  return value <= 0.04045F ? value * (1 / 12.92F) : Power((value + 0.055F) * (1 / 1.055F), 2.4F);
}

D4R_RULE float LinearToSrgb(float value) {
  return value <= 0.0031308F ? 12.92F * value : 1.055F * Power(value, 1 / 2.4F) - 0.055F;
}

D4R_RULE float PqToLinear(float value) {
  const float root = Power(Min(value, 1.F), 1 / kPqM2);
  return kPqPeak * Power((root - kPqC1) / (kPqC2 - kPqC3 * root), 1 / kPqM1);
}

D4R_RULE float LinearToPq(float value) {
  const float power = Power(Min(value * (1 / kPqPeak), 1.F), kPqM1);
  return Power((kPqC1 + kPqC2 * power) / (1 + kPqC3 * power), kPqM2);
}
