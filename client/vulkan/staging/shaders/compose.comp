// Writes the game's output: the daemon's picture, or without one the colour, scaled as libd4r would scale it.
// Compiled for each FORMAT of the output, and once with none.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = D4R_BINDING_PLANE) readonly buffer Plane8 { uvec2 pixels8[]; };
layout(binding = D4R_BINDING_PLANE) readonly buffer Plane16 { uvec4 pixels16[]; };
layout(binding = D4R_BINDING_COLOR_PLANE) readonly buffer Color8 { uvec2 colors8[]; };
layout(binding = D4R_BINDING_COLOR_PLANE) readonly buffer Color16 { uvec4 colors16[]; };
layout(binding = D4R_BINDING_NEURAL_FLAG) readonly buffer NeuralFlag { uint is_neural; };
#ifdef FORMAT
layout(binding = D4R_BINDING_OUTPUT, FORMAT) writeonly uniform image2D result;
#else
layout(binding = D4R_BINDING_OUTPUT) writeonly uniform image2D result;
#endif

vec4 Decode(uint format, uvec4 bits) {
  return format == D4R_PLANE_RGBA32F ? uintBitsToFloat(bits) : vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y));
}

// Finite: NaN and minus infinity become 0. Colour may be negative, but not alpha.
vec4 CleanColor(ivec2 at) {
  uint index = at.y * given.color_pitch + at.x;
  vec4 color = Decode(given.color_format, given.color_format == D4R_PLANE_RGBA32F ? colors16[index] : colors8[index].xyxy);
  uvec4 bits = floatBitsToUint(color);
  color = mix(color, vec4(0), greaterThan(bits & 0x7fffffff, 0x7f800000 - (bits >> 31)));
  float largest = given.format == D4R_PLANE_RGBA32F ? 1e37 : 65504;
  return clamp(color, vec4(vec3(-largest), 0), vec4(largest));
}

vec4 Scaled(uvec2 at) {
  vec2 size = vec2(given.color_width, given.color_height);
  vec2 position = (vec2(at) + 0.5) * size / vec2(given.width, given.height) + vec2(given.jitter_x, given.jitter_y);
  position = clamp(position - 0.5, vec2(0), size - 1);
  ivec2 low = ivec2(position);
  ivec2 high = min(low + 1, ivec2(size) - 1);
  vec2 weight = position - vec2(low);
  vec4 color = mix(mix(CleanColor(low), CleanColor(ivec2(high.x, low.y)), weight.x),
                   mix(CleanColor(ivec2(low.x, high.y)), CleanColor(high), weight.x), weight.y);
  return vec4(color.rgb, (given.options & D4R_KEEP_ALPHA) != 0 ? color.a : 1);
}

vec3 EncodeSrgb(vec3 light) {
  light = clamp(light, 0, 1);
  return mix(1.055 * pow(light, vec3(1 / 2.4)) - 0.055, 12.92 * light, lessThanEqual(light, vec3(0.0031308)));
}

void Store(uvec2 at, vec4 pixel) {
  if ((given.options & D4R_ENCODE_SRGB) != 0) pixel.rgb = EncodeSrgb(pixel.rgb);
  ivec2 target = ivec2(at + uvec2(given.x, given.y));
  if (at == Inside(at) && all(lessThan(target, imageSize(result)))) imageStore(result, target, pixel);
}

void main() {
  if ((given.options & D4R_SCALE_PLAINLY) != 0 || is_neural == 0) {
    for (uint row = 0; row < D4R_ROWS_EACH; ++row) Store(PixelOf(row), Scaled(PixelOf(row)));
    return;
  }
  uvec4 bits[D4R_ROWS_EACH];
  if (given.format == D4R_PLANE_RGBA32F) {
    for (uint row = 0; row < D4R_ROWS_EACH; ++row) bits[row] = pixels16[PlaneIndex(Inside(PixelOf(row)))];
  } else {
    for (uint row = 0; row < D4R_ROWS_EACH; ++row) bits[row] = pixels8[PlaneIndex(Inside(PixelOf(row)))].xyxy;
  }
  for (uint row = 0; row < D4R_ROWS_EACH; ++row) Store(PixelOf(row), Decode(given.format, bits[row]));
}
