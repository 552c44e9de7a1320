// ExposureOp: one group, with a few places of the grid for each thread.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"
#include "images.glsl"
#include "kernels/ops/math/scalar/exposure-inl.h"

ARGUMENTS(ExposureOp)

const int kThreads = kGroupSide * kGroupSide;

shared float roots[kExposureGridPlaces];
shared GridTally tallies[kThreads];
shared GridLevel levels[kThreads];

// Leaves the whole in the first element.
#define JOIN_GROUP(parts)                                                           \
  [[dont_unroll]] for (int apart = kThreads / 2; apart > 0; apart /= 2) {           \
    barrier();                                                                      \
    if (thread < apart) parts[thread] = Join(parts[thread], parts[thread + apart]); \
  }                                                                                 \
  barrier()

GridTally TallyPlace(int place, float stated) {
  const ivec2 pixel = {PixelOfGrid(place % kExposureGridSide, op.render.width),
                       PixelOfGrid(place / kExposureGridSide, op.render.height)};
  const uvec4 color = FetchPixel(op.color, pixel);
  float depth = 0;
  if (op.depth.format != kNone) depth = LoadPixel(op.depth, pixel).x;
  return TallyOf(op, LinearPixel(op.encoding, DecodePixel(op.color.format, color)), depth, stated);
}

void main() {
  ReadOp();
  const int thread = int(gl_LocalInvocationID.x);
  float given = op.exposure;
  if (op.exposure_image.format != kNone) given = LoadPixel(op.exposure_image, ivec2(0)).x;
  given *= op.exposure_scale;
  const float stated = AmountOrZero(given);

  GridTally own = {0, 0, 0, 0, 0, 0};
  [[dont_unroll]] for (int place = thread; place < kExposureGridPlaces; place += kThreads) {
    const GridTally one = TallyPlace(place, stated);
    roots[place] = one.roots;
    own = Join(own, one);
  }
  tallies[thread] = own;
  JOIN_GROUP(tallies);

  GridLevel level = {0, 0};
  for (int place = thread; place < kExposureGridPlaces; place += kThreads) {
    own.roots = roots[place];
    level = Join(level, LevelOfPlace(own, tallies[0]));
  }
  levels[thread] = level;
  JOIN_GROUP(levels);

  if (thread != 0) return;
  FrameState before = {0, 0, 0, 0, 0, 0};
  if (op.reset == 0) before = StateOut(op.state).value;
  StateOut(op.state).value = NextState(op, before, stated, !IsAmount(given), tallies[0], levels[0]);
}
