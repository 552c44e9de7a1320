// The words that kernels/ops/math/constants.h asks for, and the rules that are written in them. A shader that
// defines HALF_TEXELS keeps a Texel in two registers.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require

#include "kernels/backends/vulkan/shaders/layout.h"

layout(local_size_x = kGroupSide * kGroupSide) in;

// RoundingModeRTE for halves. A driver may otherwise round toward zero, and a history would fade.
spirv_execution_mode(capabilities = [4467], 4462, 16);

layout(constant_id = 0) const bool kSoftware = false;

// Starts a loop that a GPU unrolls. A software driver cannot tell its trips, and keeps it: its compiler takes
// minutes for code that a GPU's takes a second for. No dispatch has a second layer of groups.
int Zero() { return kSoftware ? int(gl_WorkGroupID.z) : 0; }

#define D4R_RULE
#define D4R_UNROLL_RULE [[unroll]]
#define Real float
#define Whole int
#define Truth bool
#define Float4 vec4

// NMin and NMax, which pass over a NaN as the C++ does. What min and max do with one is undefined.
spirv_instruction(set = "GLSL.std.450", id = 79) float Min(float a, float b);
spirv_instruction(set = "GLSL.std.450", id = 80) float Max(float a, float b);
spirv_instruction(set = "GLSL.std.450", id = 79) f16vec2 Min(f16vec2 a, f16vec2 b);
spirv_instruction(set = "GLSL.std.450", id = 80) f16vec2 Max(f16vec2 a, f16vec2 b);
int Min(int a, int b) { return min(a, b); }
int Max(int a, int b) { return max(a, b); }
float Clamp(float value, float low, float high) { return Min(Max(value, low), high); }

#define Abs abs
#define Floor floor
#define Sqrt sqrt
#define Rsqrt inversesqrt
#define Exp2 exp2
#define Log2 log2
#define MulAdd fma
#define ToReal float
#define ToWhole int
#define BitsOf floatBitsToInt
#define WordOf floatBitsToUint
#define FloatOf uintBitsToFloat

bool Both(bool a, bool b) { return a && b; }
float Select(bool condition, float yes, float no) { return condition ? yes : no; }
float Reciprocal(float value) { return 1 / value; }
float Lerp(float from, float to, float amount) { return from + (to - from) * amount; }
float CopySign(float size, float of) {
  return FloatOf(WordOf(size) & 0x7fffffffU | WordOf(of) & 0x80000000U);
}
bool IsFinite(float value) { return abs(value) <= 3.4028234e38; }

// The high half of a float's mantissa. The product of two such halves is exact.
float HighPart(float value) { return FloatOf(WordOf(value) & 0xfffff000U); }

// Which sample is nearest may hang on its last bit. A GPU's fma rounds once. lavapipe's does not, so there
// the errors of the product and of the sum are added back.
float Fma(float a, float b, float c) {
  precise const float fused = fma(a, b, c);
  if (!kSoftware) return fused;
  precise const float a_low = a - HighPart(a), b_low = b - HighPart(b);
  precise const float product = a * b, sum = product + c, from_c = sum - product;
  precise const float product_error =
      HighPart(a) * HighPart(b) - product + HighPart(a) * b_low + a_low * HighPart(b) + a_low * b_low;
  precise const float result = sum + (product_error + ((product - (sum - from_c)) + (c - from_c)));
  return result;
}

const float kLargestHalf = 65504;
float HalfToFloat(uint bits) { return unpackHalf2x16(bits).x; }
int FloatToHalf(float value) { return int(float16BitsToUint16(float16_t(value))); }
f16vec4 UnpackHalves(uvec2 words) { return f16vec4(unpackFloat2x16(words.x), unpackFloat2x16(words.y)); }
uvec2 PackHalves(f16vec4 halves) { return uvec2(packFloat2x16(halves.xy), packFloat2x16(halves.zw)); }

#ifdef HALF_TEXELS
#define Texel f16vec4
#else
#define Texel vec4
#endif
#define MakeTexel Texel
#define Fill Texel
#define Lower min
#define Higher max
#define Magnitude abs
#define Channel(texel, c) float((texel)[c])
Texel WithLast(Texel texel, float last) { return Texel(texel.xyz, last); }
Texel AddScaled(Texel sum, Texel texel, float scale) { return fma(texel, Texel(scale), sum); }

#include "kernels/backends/vulkan/shaders/ops.glsl"
#include "kernels/base/encodings-inl.h"
#include "kernels/ops/math/constants.h"
#include "kernels/ops/math/ingest-inl.h"
#include "kernels/ops/math/quad-inl.h"
#include "kernels/ops/math/scalar/formats-inl.h"
#include "kernels/ops/math/scalar/optional-inl.h"

// Declares `op`, and ReadOp(), which fills it from the address that is pushed. Unused fields cost nothing.
#define ARGUMENTS(Op)                                                                                \
  layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer Arguments { \
    Op value;                                                                                        \
  };                                                                                                 \
  layout(push_constant) uniform Pushed { Arguments arguments; };                                     \
  Op op;                                                                                             \
  void ReadOp() { op = arguments.value; }

// A group covers a square of its grid, in reading order.
ivec2 PlaceInGroup() {
  return ivec2(gl_LocalInvocationID.x % kGroupSide, gl_LocalInvocationID.x / kGroupSide);
}
ivec2 GroupCorner() { return ivec2(gl_WorkGroupID.xy) * kGroupSide; }
ivec2 PlaceInGrid() { return GroupCorner() + PlaceInGroup(); }

ivec2 Size(Extent extent) { return ivec2(extent.width, extent.height); }
bool IsInside(ivec2 place, ivec2 size) { return all(lessThan(place, size)); }
