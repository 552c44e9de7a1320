// The mathematics of math/ on plain floats, for the host and for kernels that keep no halves in registers.
#pragma once

#include "kernels/base/scalar.h"

namespace d4r {

using Real = float;
using Whole = int;
using Truth = bool;

D4R_INLINE bool Both(bool a, bool b) { return (a ? 1 : 0) & (b ? 1 : 0); }  // with no branch
D4R_INLINE float Select(bool condition, float yes, float no) { return condition ? yes : no; }
D4R_INLINE float CopySign(float size, float sign) { return __builtin_copysignf(size, sign); }
D4R_INLINE float Rsqrt(float x) { return 1 / Sqrt(x); }
D4R_INLINE float Reciprocal(float x) { return 1 / x; }
#if defined(__CUDA_ARCH__) || defined(__AMDGCN__)
D4R_INLINE float MulAdd(float a, float b, float c) { return Fma(a, b, c); }
#else
D4R_INLINE float MulAdd(float a, float b, float c) { return a * b + c; }
#endif
D4R_INLINE float ToReal(int value) { return static_cast<float>(value); }
D4R_INLINE int ToWhole(float value) { return static_cast<int>(value); }
D4R_INLINE int BitsOf(float value) { return BitCast<int>(value); }

using Texel = Float4;

D4R_INLINE Texel MakeTexel(float x, float y, float z, float w) { return {x, y, z, w}; }
D4R_INLINE Texel Fill(float value) { return {value, value, value, value}; }
D4R_INLINE float Channel(Texel a, int c) { return c < 2 ? (c == 0 ? a.x : a.y) : (c == 2 ? a.z : a.w); }
D4R_INLINE Texel WithLast(Texel a, float last) { return {a.x, a.y, a.z, last}; }
D4R_INLINE Texel operator+(Texel a, Texel b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
D4R_INLINE Texel operator-(Texel a, Texel b) { return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}; }
D4R_INLINE Texel operator*(Texel a, Texel b) { return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }
D4R_INLINE Texel Lower(Texel a, Texel b) {
  return {Min(a.x, b.x), Min(a.y, b.y), Min(a.z, b.z), Min(a.w, b.w)};
}
D4R_INLINE Texel Higher(Texel a, Texel b) {
  return {Max(a.x, b.x), Max(a.y, b.y), Max(a.z, b.z), Max(a.w, b.w)};
}
D4R_INLINE Texel Magnitude(Texel a) { return {Abs(a.x), Abs(a.y), Abs(a.z), Abs(a.w)}; }
D4R_INLINE Texel AddScaled(Texel sum, Texel a, float scale) { return sum + a * Fill(scale); }

// A network's side of a struct of named floats.
template <typename Named>
struct FloatsOf {
  float at[sizeof(Named) / sizeof(float)];
};

#define D4R_RULE D4R_INLINE
#include "kernels/ops/math/constants.h"
#include "kernels/ops/math/ingest-inl.h"
#include "kernels/ops/math/quad-inl.h"
#undef D4R_RULE

}  // namespace d4r
