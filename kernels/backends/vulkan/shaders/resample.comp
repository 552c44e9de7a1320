// ResampleOp: a thread for each pixel of the new history. The smaller planes are done by the places that they
// have too.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"

ARGUMENTS(ResampleOp)

void main() {
  ReadOp();
  const ivec2 place = PlaceInGrid();
  const ivec2 from = HistorySize(op.from_size), to = HistorySize(op.to_size);
  if (!IsInside(place, to)) return;
  const bool vertical = op.from_size.width == op.to_size.width;
  const float position = vertical ? PositionInSource(place.y, op.from_size.height, op.to_size.height)
                                  : PositionInSource(place.x, op.from_size.width, op.to_size.width);
  const ivec2 along = vertical ? ivec2(0, 1) : ivec2(1, 0);
  const ivec2 source = vertical ? ivec2(place.x, floor(position)) : ivec2(floor(position), place.y);
  const float fraction = Fraction(position);

  const HistoryFilter weights = FilterAt(fraction);
  vec4 taps[kHistoryTaps];
  vec4 sum = vec4(0);
  [[unroll]] for (int tap = 0; tap < kHistoryTaps; ++tap) {
    taps[tap] = LoadTexel(op.from.color, NearestIndex(from, source + (tap - 2) * along));
    sum = AddScaled(sum, taps[tap], weights.weight[tap]);
  }
  StoreTexel(op.to.color, IndexOf(to, place),
             BoundWarped(sum, min(taps[2], taps[3]), max(taps[2], taps[3]), 1));

  if (IsInside(place, to / 2)) {
    const vec4 first = LoadTexel(op.from.memory, NearestIndex(from / 2, source));
    const vec4 second = LoadTexel(op.from.memory, NearestIndex(from / 2, source + along));
    StoreTexel(op.to.memory, IndexOf(to / 2, place), AddScaled(first, second - first, fraction));
  }
  if (op.to_alpha != 0 && IsInside(place, Size(op.to_size))) {
    const float first = LoadHalf(op.from_alpha, NearestIndex(Size(op.from_size), source));
    const float second = LoadHalf(op.from_alpha, NearestIndex(Size(op.from_size), source + along));
    StoreHalf(op.to_alpha, IndexOf(Size(op.to_size), place), Lerp(first, second, fraction));
  }
}
