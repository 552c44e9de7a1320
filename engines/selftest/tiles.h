// Cuts small launches out of a large one, so that the plain reference can follow it in a few places.
#pragma once

#include <random>
#include <vector>

#include "engines/tools/capture/operands.h"

namespace d4r::selftest {

// A rectangle of one operand.
struct Cut {
  capture::Operand whole;
  capture::Operand part;  // as the tile's op lays it out
  Offset origin;          // of the part, in the whole
  // The places of the part that the whole launch computes alike. The others feel an edge that is only the
  // tile's.
  Offset first, end;
};

struct Tile {
  Op op;  // its addresses are still the whole launch's
  std::vector<Cut> cuts;
};

Tile WholeTile(const Op& op);

// The last corner, and up to four tiles elsewhere. The frame's output must be twice its render, so that every
// tile has the whole's phase, and nothing may move by more than kLargestTileMotion render pixels.
std::vector<Tile> SampleTiles(const Op& op, std::mt19937& random);

inline constexpr float kLargestTileMotion = 1.5F;

}  // namespace d4r::selftest
