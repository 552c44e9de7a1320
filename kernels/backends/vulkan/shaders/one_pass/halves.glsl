// The network in packed halves. A subgroup works on one chunk of outputs at a time, for a place in each
// thread, so its weights are scalars: a chunk has the eight outputs of one input, and a layer's inputs follow
// each other.
//
// The loops over chunks stay loops. Their trips tell a slim network from a full one, and the code fits the
// 32 KiB of a Radeon's instruction cache.

Chunk Relu(Chunk chunk) {
  [[unroll]] for (int i = 0; i < 4; ++i)
    chunk.pair[i] = Relu(chunk.pair[i]);
  return chunk;
}

// The weights of `inputs` start `after` chunks from `at`.
void AddProducts(inout Chunk sums, DeviceAddress at, int after, Chunk inputs) {
  [[unroll]] for (int i = Zero(); i < kChunkHalves; ++i) {
    const Chunk weights = LoadWeights(at, after + i);
    const f16vec2 twice = f16vec2(unpackFloat2x16(ToWords(inputs)[i >> 1])[i & 1]);
    [[unroll]] for (int j = 0; j < 4; ++j)
      sums.pair[j] = fma(weights.pair[j], twice, sums.pair[j]);
  }
}

// One chunk of the outputs of a layer with 32 inputs. It has `squares` times as many outputs.
Chunk Apply(uint layer, int squares, uint chunk, Row inputs) {
  Chunk sums = LoadWeights(WeightsAt(layer + squares * kSquareChunks + chunk), 0);
  const DeviceAddress at = WeightsAt(layer + 32 * chunk);
  [[unroll]] for (int c = 0; c < kRowChunks; ++c)
    AddProducts(sums, at, kChunkHalves * c, inputs.chunk[c]);
  return sums;
}

// Between levels 0 and 1, each quarter of the group does a quarter of the work for all 64 parents.
uint OwnQuarter() { return subgroupBroadcastFirst(Thread()) / 64; }
uint OwnParent() { return Thread() % 64; }

void DescendFromQuads(uint chunks) {
  const uint quarter = OwnQuarter();
  Chunk sums = LoadWeights(WeightsAt(kDownAt + 4 * kSquareChunks + quarter), 0);
  const uint row = RowAt(0, OwnParent());
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c) {
    const DeviceAddress at = WeightsAt(kDownAt + 128 * quarter + kChunkHalves * c);
    [[unroll]] for (int child = Zero(); child < 4; ++child)
      AddProducts(sums, at, 32 * child, LoadChunk(row + c + child * kSixtyFourRowsStride));
  }
  StoreChunk(RowAt(1, OwnParent()) + quarter, Relu(sums));
  barrier();
}

void AscendToQuads(uint chunks) {
  const uint child = OwnQuarter();
  const Row parent = LoadRow(RowAt(1, OwnParent()));
  const uint row = RowAt(0, OwnParent()) + child * kSixtyFourRowsStride;
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c) {
    const Chunk share = Apply(kUpAt, 4, kRowChunks * child + c, parent);
    Chunk own = LoadChunk(row + c);
    [[unroll]] for (int i = 0; i < 4; ++i)
      own.pair[i] += share.pair[i];
    StoreChunk(row + c, Relu(own));
  }
  barrier();
}

// `mixed` is never whole: each chunk of it goes into `hidden` at once.
Row Hidden(Row features, uint own_row, uint chunks) {
  Row hidden;
  [[unroll]] for (int o = 0; o < kRowChunks; ++o)
    hidden.chunk[o] = LoadWeights(op.weights, kHiddenAt + 2 * kSquareChunks + o);
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c) {
    Chunk mixed = Apply(kAgainAt, 1, c, features);
    const DeviceAddress mix_at = WeightsAt(kMixAt + 32 * c);
    [[unroll]] for (int k = Zero(); k < 2; ++k)
      AddProducts(mixed, mix_at, kChunkHalves * k, LoadChunk(own_row + k));
    [[dont_flatten]] if (chunks == kRowChunks) {
      [[unroll]] for (int k = Zero() + 2; k < 4; ++k)
        AddProducts(mixed, mix_at, kChunkHalves * k, LoadChunk(own_row + k));
    }
    mixed = Relu(mixed);
    const Chunk own = LoadChunk(own_row + c);
    const DeviceAddress at = WeightsAt(kHiddenAt + kChunkHalves * c);
    [[unroll]] for (int o = 0; o < kRowChunks; ++o) {
      AddProducts(hidden.chunk[o], at, 64 * o, own);
      AddProducts(hidden.chunk[o], at, 64 * o + 32, mixed);
    }
  }
  [[unroll]] for (int o = 0; o < kRowChunks; ++o)
    hidden.chunk[o] = Relu(hidden.chunk[o]);
  return hidden;
}

// The same values, by way of a branch that is never taken. RADV would otherwise keep each half on its own,
// all over the registers, and move them about whenever it needs four in a row.
Row InWholeWords(Row row) {
  uvec4 words[kRowChunks];
  [[unroll]] for (int c = 0; c < kRowChunks; ++c)
    words[c] = ToWords(row.chunk[c]);
  if (op.weights == 0) {
    [[unroll]] for (int c = 0; c < kRowChunks; ++c)
      words[c] = group_memory[c];
  }
  [[unroll]] for (int c = 0; c < kRowChunks; ++c)
    row.chunk[c] = ToChunk(words[c]);
  return row;
}

// Leaves the controls in the quad's row.
void Predict(Row features, uint own_row) {
  features = InWholeWords(features);
  const uint chunks = WordIn(op.weights).value;
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c)
    StoreChunk(own_row + c, Relu(Apply(kFirstAt, 1, c, features)));
  barrier();
  DescendFromQuads(chunks);
  DescendByPairs(1);
  DescendByPairs(2);
  AscendByPairs(2);
  AscendByPairs(1);
  AscendToQuads(chunks);
  const Row hidden = Hidden(features, own_row, chunks);
  [[dont_unroll]] for (uint c = 0; c < kControlChunks; ++c)
    StoreChunk(own_row + c, Apply(kControlsAt, 1, c, hidden));
}
