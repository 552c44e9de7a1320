// A *tile* is the sums that one thread makes in packed halves: some pairs of outputs for some places. Each
// weight that it loads serves all its places.
//
// A chunk of weights has four inputs of a pair. A square has a *strip* for each chunk of inputs, with two
// chunks for each of the 16 pairs.

const int kStripChunks = kSquareChunks / kRowChunks;

// Always constants, so that a tile takes only the registers that it uses. `stride` is between places' rows.
struct Shape {
  int places, stride, pairs;
};

// Counts `i` up to a number of a Shape. NVIDIA's compiler unrolls a loop only if its bound is a literal.
#define UP_TO(i, count, most) [[unroll]] for (int i = 0; i < most; ++i) if (i < (count))

// In words. RADV would carry each half through a loop on its own, and then move them together.
struct Tile {
  uint words[16];
};

// One chunk of each place.
struct Inputs {
  uvec4 of[4];
};

// Here and below, `pair` is the tile's first, and a multiple of how many it has.
Tile StartWithBias(Shape shape, uint bias_at, uint pair) {
  const DeviceAddress at = op.weights + (16 * bias_at + 4 * pair);
  Tile tile;
  UP_TO(j, shape.pairs, 16) {
    const uint bias = shape.pairs < 4 ? WordIn(at + 4 * j).value : WeightsIn(at).chunks[j / 4][j % 4];
    UP_TO(place, shape.places, 4)
      tile.words[place * shape.pairs + j] = bias;
  }
  return tile;
}

Inputs LoadInputs(Shape shape, uint at) {
  Inputs inputs;
  UP_TO(place, shape.places, 4)
    inputs.of[place] = group_memory[at + place * shape.stride];
  return inputs;
}

DeviceAddress StripAt(uint strip, uint pair) { return WeightsAt(kStripChunks * strip + 2 * pair); }

// The tile's weights start `after` chunks from `at`. Up to four pairs take turns, so that no product waits
// for the one before it.
void AddProducts(Shape shape, inout Tile sums, DeviceAddress at, int after, Inputs inputs) {
  const int turns = min(shape.pairs, 4);
  UP_TO(lap, shape.pairs / turns, 4) {
    const int first = 4 * lap;
    [[unroll]] for (int part = Zero(); part < 2; ++part) {
      Chunk weights[4];
      UP_TO(j, turns, 4)
        weights[j] = LoadWeights(at, after + 2 * (first + j) + part);
      [[unroll]] for (int i = 0; i < 4; ++i) {
        UP_TO(place, shape.places, 4) {
          const uvec2 four = part == 0 ? inputs.of[place].xy : inputs.of[place].zw;
          const f16vec2 twice = f16vec2(unpackFloat2x16(four[i / 2])[i % 2]);
          UP_TO(j, turns, 4) {
            const int word = place * shape.pairs + first + j;
            const f16vec2 sum = unpackFloat2x16(sums.words[word]);
            sums.words[word] = packFloat2x16(fma(weights[j].pair[i], twice, sum));
          }
        }
      }
    }
  }
}

// Where the tile's word `i` belongs in shared memory.
uint ChunkOf(Shape shape, uint row_at, uint pair, int i) {
  return row_at + pair / 4 + (i / shape.pairs * shape.stride + i % shape.pairs / 4);
}

void AddRows(Shape shape, inout Tile sums, uint row_at, uint pair) {
  UP_TO(i, shape.places * shape.pairs, 16) {
    const uint at = ChunkOf(shape, row_at, pair, i);
    const uvec4 chunk = group_memory[at];
    const uint word = shape.pairs < 4 ? group_memory[at][pair % 4 + i % shape.pairs] : chunk[i % 4];
    sums.words[i] = packFloat2x16(unpackFloat2x16(sums.words[i]) + unpackFloat2x16(word));
  }
}

Tile Relu(Shape shape, Tile tile) {
  UP_TO(i, shape.places * shape.pairs, 16)
    tile.words[i] = packFloat2x16(Relu(unpackFloat2x16(tile.words[i])));
  return tile;
}

void StoreTile(Shape shape, uint row_at, uint pair, Tile tile) {
  UP_TO(i, shape.places * shape.pairs, 16) {
    const uint at = ChunkOf(shape, row_at, pair, i);
    if (shape.pairs < 4)
      group_memory[at][pair % 4 + i % shape.pairs] = tile.words[i];
    else if (i % 4 == 0)
      group_memory[at] = uvec4(tile.words[i], tile.words[i + 1], tile.words[i + 2], tile.words[i + 3]);
  }
}

// Of a layer whose upper 16 outputs a slim network lacks. With some of both, every thread saves as much.
struct SplitTile {
  Tile lower, upper;
};
const int kUpperPair = kRowPairs / 2;

SplitTile StartSplit(Shape shape, uint bias_at, uint pair, bool full) {
  SplitTile tile;
  tile.lower = StartWithBias(shape, bias_at, pair);
  [[dont_flatten]] if (full)
    tile.upper = StartWithBias(shape, bias_at + kUpperPair / 4, pair);
  return tile;
}

void StoreRectified(Shape shape, uint row_at, uint pair, SplitTile sums, bool full) {
  StoreTile(shape, row_at, pair, Relu(shape, sums.lower));
  [[dont_flatten]] if (full)
    StoreTile(shape, row_at + kUpperPair / 4, pair, Relu(shape, sums.upper));
}
