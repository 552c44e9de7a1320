// LabelOp: a thread for each pixel.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"
#include "images.glsl"

ARGUMENTS(LabelOp)

void main() {
  ReadOp();
  const ivec2 pixel = PlaceInGrid();
  if (!IsInside(pixel, Size(op.size))) return;
  const ivec2 place = pixel / op.dot_side;
  // From memory, since registers have no index.
  const bool lit = (arguments.value.dots[place.y][place.x / 32] >> place.x % 32 & 1) != 0;
  float white = op.white;
  if (op.state != 0) white /= StateIn(op.state).value.gain;
  StorePixel(op.output, pixel, vec4(vec3(lit ? white : 0), 1));
}
