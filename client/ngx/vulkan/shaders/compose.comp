// Writes the game's output: the daemon's picture, or without one the colour, scaled as libd4r would scale it.
// Compiled for each FORMAT of the output, and once with none.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(local_size_x = NGX_GROUP_WIDTH, local_size_y = NGX_GROUP_HEIGHT) in;
layout(binding = NGX_BINDING_UPSCALED) readonly buffer Upscaled8 { uvec2 pixels8[]; };
layout(binding = NGX_BINDING_UPSCALED) readonly buffer Upscaled16 { uvec4 pixels16[]; };
#ifdef FORMAT
layout(binding = NGX_BINDING_OUTPUT, FORMAT) writeonly uniform image2D result;
#else
layout(binding = NGX_BINDING_OUTPUT) writeonly uniform image2D result;
#endif

vec4 Decode(uvec4 bits) {
  return given.format == NGX_RGBA32F ? uintBitsToFloat(bits) : vec4(unpackHalf2x16(bits.x), unpackHalf2x16(bits.y));
}

// Finite and not negative. As integers, NaN and negative values are above infinity.
vec4 CleanColor(ivec2 at) {
  vec4 color = FETCH(0, at + ivec2(given.color_x, given.color_y));
  color = mix(color, vec4(0), greaterThan(floatBitsToUint(color), uvec4(0x7f800000)));
  return min(color, given.format == NGX_RGBA32F ? 1e37 : 65504);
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
  return vec4(color.rgb, (given.options & NGX_KEEP_ALPHA) != 0 ? color.a : 1);
}

void Store(uvec2 at, vec4 pixel) {
  ivec2 target = ivec2(at + uvec2(given.x, given.y));
  if (at == Inside(at) && all(lessThan(target, imageSize(result)))) imageStore(result, target, pixel);
}

void main() {
  uint set = plan.show_set;
  if (set == NGX_NO_SET) {
    for (uint row = 0; row < NGX_ROWS_EACH; ++row) Store(PixelOf(row), Scaled(PixelOf(row)));
    return;
  }
  uvec4 bits[NGX_ROWS_EACH];
  if (given.format == NGX_RGBA32F) {
    for (uint row = 0; row < NGX_ROWS_EACH; ++row) bits[row] = pixels16[PlaneIndex(set, Inside(PixelOf(row)))];
  } else {
    for (uint row = 0; row < NGX_ROWS_EACH; ++row) bits[row] = pixels8[PlaneIndex(set, Inside(PixelOf(row)))].xyxy;
  }
  for (uint row = 0; row < NGX_ROWS_EACH; ++row) Store(PixelOf(row), Decode(bits[row]));
}
