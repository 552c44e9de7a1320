// PresentOp: a thread for each output pixel.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"
#include "images.glsl"

ARGUMENTS(PresentOp)

vec3 LoadColor(ivec2 pixel) {
  return LoadTexel(op.history, IndexOf(HistorySize(op.size), Nearest(Size(op.size), pixel))).rgb;
}

void main() {
  ReadOp();
  const ivec2 pixel = PlaceInGrid();
  if (!IsInside(pixel, Size(op.size))) return;
  vec3 color = LoadColor(pixel);
  if (op.sharpness != 0) {
    const vec3 left = LoadColor(pixel - ivec2(1, 0)), right = LoadColor(pixel + ivec2(1, 0));
    const vec3 above = LoadColor(pixel - ivec2(0, 1)), below = LoadColor(pixel + ivec2(0, 1));
    [[unroll]] for (int c = 0; c < 3; ++c)
      color[c] = Sharpen(op.sharpness, color[c], left[c], right[c], above[c], below[c]);
  }
  float alpha = 1;
  if (op.alpha != 0) alpha = LoadHalf(op.alpha, IndexOf(Size(op.size), pixel));
  color = ShownColor(color, 1 / StateIn(op.state).value.gain, op.hdr != 0, op.encoding);
  StorePixel(op.output, pixel, vec4(color, alpha));
}
