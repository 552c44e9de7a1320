// The group's shared memory, which holds a window of samples first and then the network's levels.
//
// A *row* is the channels of one place. Level 3 has a row for each of the four tiles, and each finer level
// has all first children in their parents' order, then all second children, and so on. So the same child of
// neighbouring rows is in neighbouring rows.

// In chunks. The gaps spread the rows that neighbouring threads touch over all banks.
const int kRowStride = kRowChunks + 1;
#if defined(MATRICES) && !defined(FRAGMENTS)
const int kFineRowStride = kRowStride;
const int kSixteenRowsStride = 16 * kRowStride + 1;
const int kSixtyFourRowsStride = 4 * kSixteenRowsStride + 6;
const int kLevel1SixteenRowsStride = kSixteenRowsStride;
const int kLevel1At = 4 * kSixtyFourRowsStride;
const int kLevel2At = kLevel1At + 4 * kSixteenRowsStride;
#else
// On levels 0 and 1, four siblings lie side by side and share a gap. That stays within 24 KiB, above which
// NVIDIA's compiler gives one group all registers.
const int kFineRowStride = 4 * kRowChunks + 1;
const int kSixteenRowsStride = 16 * kFineRowStride + 1;
const int kSixtyFourRowsStride = kRowChunks;
const int kLevel1SixteenRowsStride = kRowChunks;
const int kLevel1At = 4 * kSixteenRowsStride;
const int kLevel2At = kLevel1At + 16 * kFineRowStride;
#endif
const int kLevel3At = kLevel2At + 16 * kRowStride;
const int kLevelsEnd = kLevel3At + 4 * kRowStride;

// For as many samples as output pixels, the taps beyond them, and a jitter of a whole sample. With its notes
// it stays within 24 KiB too.
const int kWindowSide = 2 * kGroupSide + 3;
const int kNotesAt = kWindowSide * kWindowSide;
const int kNotesEnd = kNotesAt + (kNotesAt + 3) / 4;

shared uvec4 group_memory[kOptions && kNotesEnd > kLevelsEnd ? kNotesEnd : kLevelsEnd];

const int kControlChunks = 3;

layout(buffer_reference, std430, buffer_reference_align = 16) restrict readonly buffer WeightsIn {
  uvec4 chunks[];
};

struct Chunk {
  f16vec2 pair[4];
};

struct Row {
  Chunk chunk[kRowChunks];
};

uint Thread() { return gl_LocalInvocationID.x; }
ivec2 QuadGrid() { return 2 * Size(op.sampling.tokens); }
bool HasAlpha() { return kOptions && op.alpha != 0; }
uint Encoding() { return kOptions ? op.encoding : kNone; }

uint RowsOf(int level) { return 256 >> 2 * level; }

uint RowStride(int level) { return level < 2 ? kFineRowStride : kRowStride; }

uint RowAt(int level, uint row) {
  if (level >= 2) return (level == 2 ? kLevel2At : kLevel3At) + row * kRowStride;
  const uint inner = row % 16 * kFineRowStride;
  if (level == 1) return kLevel1At + row % 64 / 16 * kLevel1SixteenRowsStride + inner;
  return row / 64 * kSixtyFourRowsStride + row % 64 / 16 * kSixteenRowsStride + inner;
}

// From a row to its next sibling's.
uint ChildStride(int level) { return RowAt(level, RowsOf(level + 1)) - RowAt(level, 0); }

// Of this thread's quad. Each bit of its place picks a child, and the highest the tile.
uint OwnRow() {
  const uvec2 place = PlaceInGroup();
  const uvec4 child = (place.xxxx >> uvec4(0, 1, 2, 3) & 1) + 2 * (place.yyyy >> uvec4(0, 1, 2, 3) & 1);
  return child.x * kSixtyFourRowsStride + child.y * kSixteenRowsStride +
         (4 * child.z + child.w) * kFineRowStride;
}

Chunk ToChunk(uvec4 words) {
  const Chunk chunk = {{unpackFloat2x16(words.x), unpackFloat2x16(words.y), unpackFloat2x16(words.z),
                        unpackFloat2x16(words.w)}};
  return chunk;
}

Chunk LoadChunk(uint at) { return ToChunk(group_memory[at]); }

uvec4 ToWords(Chunk chunk) {
  return uvec4(packFloat2x16(chunk.pair[0]), packFloat2x16(chunk.pair[1]), packFloat2x16(chunk.pair[2]),
               packFloat2x16(chunk.pair[3]));
}

void StoreChunk(uint at, Chunk chunk) { group_memory[at] = ToWords(chunk); }

void StoreRow(uint at, Row row) {
  [[unroll]] for (int c = 0; c < kRowChunks; ++c)
    StoreChunk(at + c, row.chunk[c]);
}

f16vec2 Relu(f16vec2 pair) { return max(pair, f16vec2(0)); }

// The address of a chunk of the weights, and a chunk at a constant distance after it.
DeviceAddress WeightsAt(uint chunk) { return op.weights + 16 * chunk; }
Chunk LoadWeights(DeviceAddress at, int after) { return ToChunk(WeightsIn(at).chunks[after]); }
