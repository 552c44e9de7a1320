// ScaleOp: a thread for each pixel that it writes.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"
#include "images.glsl"

ARGUMENTS(ScaleOp)

vec4 LoadSample(ivec2 place) {
  return Scalable(LoadPixel(op.color, Nearest(Size(op.sampling.render), place)));
}

vec4 Mix(vec4 from, vec4 to, float amount) { return AddScaled(from, to - from, amount); }

void main() {
  ReadOp();
  const ivec2 place = PlaceInGrid() + ivec2(op.first_column, 0);
  if (!IsInside(place, Size(op.sampling.output))) return;
  const vec2 position = {PositionInRender(place.x, op.sampling.scale_x, op.sampling.jitter_x),
                         PositionInRender(place.y, op.sampling.scale_y, op.sampling.jitter_y)};
  vec4 taps[4];
  [[dont_unroll]] for (int i = 0; i < 4; ++i)
    taps[i] = LoadSample(ivec2(floor(position)) + ivec2(i & 1, i >> 1));
  const float across = Fraction(position.x);
  vec4 pixel = Mix(Mix(taps[0], taps[1], across), Mix(taps[2], taps[3], across), Fraction(position.y));
  if (IsOnLine(op, place.x - op.first_column)) pixel = vec4(0, 0, 0, 1);
  if (op.alpha == 0) pixel.w = 1;
  StorePixel(op.output, place, pixel);
}
