// What the shaders and the host agree on. This file is both C++ and GLSL, and has no namespace.
#ifndef D4R_SHADERS_LAYOUT_H_
#define D4R_SHADERS_LAYOUT_H_

// Of the square that a group covers in its op's grid. For Q that is 2x2 tiles.
const int kGroupSide = 16;

// Q's weights are halves, and are addressed in *chunks* of eight.
const int kChunkHalves = 8;
const int kRowChunks = 4;  // the channels of one place

// The first word is how many chunks of a quad's channels are in use: fewer than kRowChunks if the network is
// slim. The layers follow, each a matrix and then its bias. A *square* has 32 inputs and 32 outputs.
const int kSquareChunks = 128;
const int kFirstAt = kRowChunks;
const int kAgainAt = kFirstAt + kSquareChunks + kRowChunks;
const int kMixAt = kAgainAt + kSquareChunks + kRowChunks;
const int kControlsAt = kMixAt + kSquareChunks + kRowChunks;  // with zeros up to a square
const int kHiddenAt = kControlsAt + kSquareChunks + kRowChunks;
// For each level, from the finest.
const int kDownAt = kHiddenAt + 2 * kSquareChunks + kRowChunks;
const int kDownChunks = 4 * kSquareChunks + kRowChunks;
const int kUpAt = kDownAt + 3 * kDownChunks;
const int kUpChunks = 4 * (kSquareChunks + kRowChunks);
const int kWeightChunks = kUpAt + 3 * kUpChunks;

#endif
