// RepeatOp, without its vectors: a thread for each square.
#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "planes.glsl"
#include "images.glsl"

ARGUMENTS(RepeatOp)

void main() {
  ReadOp();
  const ivec2 square = PlaceInGrid();
  if (!IsInside(square, RepeatGrid(op.render))) return;
  const ivec2 end = min(kRepeatSide * (square + 1), Size(op.render));
  uint hash = 0;
  for (int y = kRepeatSide * square.y; y < end.y; ++y) {
    for (int x = kRepeatSide * square.x; x < end.x; ++x) {
      const uvec4 words = WordOf(LoadPixel(op.color, ivec2(x, y)));
      [[unroll]] for (int c = 0; c < 4; ++c)
        hash = AddToHash(hash, words[c]);
    }
  }
  RepeatsOut own = RepeatsOut(Element(op.repeats, IndexOf(RepeatGrid(op.render), square), 12));
  own.value = op.first != 0 ? FirstRepeats(hash) : NextRepeats(own.value, hash);
}
