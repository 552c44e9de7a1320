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

// The thread's pixels of an image, as they are stored.
const int kOwnPlaces = kExposureGridPlaces / kThreads;
struct OwnPixels {
  uvec4 words[kOwnPlaces];
};

// Takes the first and moves the rest up, since registers have no index.
uvec4 Shift(inout OwnPixels pixels, uvec4 last) {
  const uvec4 first = pixels.words[0];
  [[unroll]] for (int i = 1; i < kOwnPlaces; ++i)
    pixels.words[i - 1] = pixels.words[i];
  pixels.words[kOwnPlaces - 1] = last;
  return first;
}

ivec2 OwnPixel(int i) {
  const int place = i * kThreads + int(gl_LocalInvocationID.x);
  return ivec2(PixelOfGrid(place % kExposureGridSide, op.render.width),
               PixelOfGrid(place / kExposureGridSide, op.render.height));
}

// Pixels of the common sizes are on their way at once.
OwnPixels FetchOwnPixels(Image image) {
  const uint aligned_bytes = GoesByBytes(image) ? 0 : BytesPerPixel(image.format);
  OwnPixels pixels;
  if (aligned_bytes == 4) {
    [[unroll]] for (int i = 0; i < kOwnPlaces; ++i)
      pixels.words[i] = FetchAligned(WithFormat(image, kR32F), OwnPixel(i));
  } else if (aligned_bytes == 8) {
    [[unroll]] for (int i = 0; i < kOwnPlaces; ++i)
      pixels.words[i] = FetchAligned(WithFormat(image, kRg32F), OwnPixel(i));
  } else {
    [[dont_unroll]] for (int i = 0; i < kOwnPlaces; ++i)
      Shift(pixels, FetchPixel(image, OwnPixel(i)));
  }
  return pixels;
}

GridTally TallyNext(inout OwnPixels colors, inout OwnPixels depths, float stated) {
  const vec4 color = DecodePixel(op.color.format, Shift(colors, uvec4(0)));
  float depth = 0;
  if (op.depth.format != kNone) depth = DecodePixel(op.depth.format, Shift(depths, uvec4(0))).x;
  return TallyOf(op, LinearPixel(op.encoding, color), depth, stated);
}

void main() {
  ReadOp();
  const int thread = int(gl_LocalInvocationID.x);
  OwnPixels colors = FetchOwnPixels(op.color), depths;
  if (op.depth.format != kNone) depths = FetchOwnPixels(op.depth);
  FrameState before = {0, 0, 0, 0, 0, 0};
  if (op.reset == 0) before = StateOut(op.state).value;
  float given = op.exposure;
  if (op.exposure_image.format != kNone) given = LoadPixel(op.exposure_image, ivec2(0)).x;
  given *= op.exposure_scale;
  const float stated = AmountOrZero(given);

  GridTally own = {0, 0, 0, 0, 0, 0};
  [[dont_unroll]] for (int place = thread; place < kExposureGridPlaces; place += kThreads) {
    const GridTally one = TallyNext(colors, depths, stated);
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
  StateOut(op.state).value = NextState(op, before, stated, !IsAmount(given), tallies[0], levels[0]);
}
