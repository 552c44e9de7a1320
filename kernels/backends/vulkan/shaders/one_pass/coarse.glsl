// The steps to and from a level that has fewer places than a subgroup has threads. A thread makes one pair of
// channels, so its weights are its own: a chunk has four inputs of a pair, and the 16 pairs lie side by side.

const int kRowPairs = 16;

uint OwnPair() { return Thread() % kRowPairs; }
uint OwnPlace() { return Thread() / kRowPairs; }

f16vec2 LoadPair(uint row_at) { return unpackFloat2x16(group_memory[row_at + OwnPair() / 4][OwnPair() % 4]); }
void StorePair(uint row_at, f16vec2 pair) {
  group_memory[row_at + OwnPair() / 4][OwnPair() % 4] = packFloat2x16(pair);
}

f16vec2 LoadPairBias(uint at) {
  return unpackFloat2x16(WordIn(op.weights + (16 * at + 4 * OwnPair())).value);
}

// Adds the square of weights from `at` on, at the thread's own pair, times a row.
f16vec2 AddPairProducts(f16vec2 sum, DeviceAddress at, uint row_at) {
  [[unroll]] for (int c = Zero(); c < kRowChunks; ++c) {
    const Chunk inputs = LoadChunk(row_at + c);
    const Chunk weights[2] = {LoadWeights(at, 2 * c * kRowPairs), LoadWeights(at, (2 * c + 1) * kRowPairs)};
    [[unroll]] for (int i = 0; i < kChunkHalves; ++i)
      sum = fma(weights[i / 4].pair[i % 4], f16vec2(inputs.pair[i / 2][i % 2]), sum);
  }
  return sum;
}

// From `level`, 1 or 2, to the next.
void DescendByPairs(int level) {
  const uint layer = kDownAt + level * kDownChunks;
  const uint parents = RowsOf(level + 1);
  if (OwnPlace() < parents) {
    const uint first_child = RowAt(level, 0) + OwnPlace() * RowStride(level);
    f16vec2 sum = LoadPairBias(layer + 4 * kSquareChunks);
    [[dont_unroll]] for (uint child = 0; child < 4; ++child) {
      const DeviceAddress at = WeightsAt(layer + child * kSquareChunks) + 16 * OwnPair();
      sum = AddPairProducts(sum, at, first_child + child * ChildStride(level));
    }
    StorePair(RowAt(level + 1, OwnPlace()), Relu(sum));
  }
  barrier();
}

// Back to `level`. A thread keeps to one child, and so to one set of weights.
void AscendByPairs(int level) {
  const uint layer = kUpAt + level * kUpChunks;
  const uint parents = RowsOf(level + 1);
  const uint child = OwnPlace() / 4;
  const f16vec2 bias = LoadPairBias(layer + 4 * kSquareChunks + child * kRowChunks);
  const uint first_own = RowAt(level, 0) + child * ChildStride(level) + OwnPlace() % 4 * RowStride(level);
  const DeviceAddress at = WeightsAt(layer + child * kSquareChunks + OwnPair());
  const uint first_parent = RowAt(level + 1, OwnPlace() % 4);
  [[unroll]] for (uint row = Zero(); row < parents; row += 4) {
    const uint own = first_own + row * RowStride(level);
    const f16vec2 share = AddPairProducts(bias, at, first_parent + row * kRowStride);
    StorePair(own, Relu(LoadPair(own) + share));
  }
  barrier();
}
