// The network in cooperative matrices. Weights are the left operand, in rows as PyTorch has them, and places
// are columns: then a Radeon's lane holds channels of one place, which lie together in shared memory. How
// lanes hold a matrix is the driver's secret, so every layer's result goes through that memory.

layout(constant_id = 1) const uint kSide = 16;
layout(constant_id = 2) const uint kSubgroupSize = 32;

const uint kSideChunks = kSide / kChunkHalves;
const uint kAcross = 32 / kSide;  // matrices in the channels of a place
// A subgroup has as many rows of level 0 as it has threads.
const uint kBlocks = kSubgroupSize / kSide;
const uint kOwnMatrices = kBlocks * kAcross;

#define MATRIX(use) coopmat<float16_t, gl_ScopeSubgroup, kSide, kSide, use>
#define Weights MATRIX(gl_MatrixUseA)
#define Inputs MATRIX(gl_MatrixUseB)
#define Sums MATRIX(gl_MatrixUseAccumulator)

// `o` and `k` count matrices, along outputs and inputs. `stride` is the chunks of one output's weights.
Weights LoadWeightMatrix(uint at, uint stride, uint o, uint k) {
  Weights weights;
  coopMatLoad(weights, WeightsIn(op.weights).chunks, at + o * kSide * stride + k * kSideChunks, stride,
              gl_CooperativeMatrixLayoutRowMajor);
  return weights;
}

Sums LoadBias(uint at, uint o) {
  Sums bias;
  coopMatLoad(bias, WeightsIn(op.weights).chunks, at + o * kSideChunks, 0, gl_CooperativeMatrixLayoutColumnMajor);
  return bias;
}

Inputs LoadInputs(uint row_at, uint k) {
  Inputs inputs;
  coopMatLoad(inputs, group_memory, row_at + k * kSideChunks, kRowStride, gl_CooperativeMatrixLayoutColumnMajor);
  return inputs;
}

Sums LoadSums(uint row_at, uint o) {
  Sums sums;
  coopMatLoad(sums, group_memory, row_at + o * kSideChunks, kRowStride, gl_CooperativeMatrixLayoutColumnMajor);
  return sums;
}

void StoreSums(uint row_at, uint o, Sums sums) {
  coopMatStore(sums, group_memory, row_at + o * kSideChunks, kRowStride, gl_CooperativeMatrixLayoutColumnMajor);
}

Sums Relu(Sums sums) {
  [[unroll]] for (int i = 0; i < sums.length(); ++i) sums[i] = max(sums[i], float16_t(0));
  return sums;
}

// From `level`, 0 or 1, to the next. The subgroups share out the matrices of the result.
void Descend(int level) {
  const uint layer = kDownAt + level * kDownChunks;
  const uint parents = RowsOf(level + 1);
  for (uint item = gl_SubgroupID; item < parents / kSide * kAcross; item += 256 / kSubgroupSize) {
    const uint row = item / kAcross * kSide, o = item % kAcross;
    Sums sums = LoadBias(layer + 4 * kSquareChunks, o);
    [[unroll]] for (uint k = 0; k < 4 * kAcross; ++k) {
      sums = coopMatMulAdd(LoadWeightMatrix(layer, 4 * kRowChunks, o, k),
                           LoadInputs(RowAt(level, k / kAcross * parents + row), k % kAcross), sums);
    }
    StoreSums(RowAt(level + 1, row), o, Relu(sums));
  }
  barrier();
}

void AscendToLevel1() {
  const uint layer = kUpAt + kUpChunks;
  for (uint item = gl_SubgroupID; item < RowsOf(1) / kSide * kAcross; item += 256 / kSubgroupSize) {
    const uint row = item / kAcross * kSide, o = item % kAcross;
    const uint share = row / RowsOf(2) * kAcross + o;
    Sums sums = LoadBias(layer + 4 * kSquareChunks, share) + LoadSums(RowAt(1, row), o);
    [[unroll]] for (uint k = 0; k < kAcross; ++k) {
      sums = coopMatMulAdd(LoadWeightMatrix(layer, kRowChunks, share, k),
                           LoadInputs(RowAt(2, row % RowsOf(2)), k), sums);
    }
    StoreSums(RowAt(1, row), o, Relu(sums));
  }
  barrier();
}

// The channels of the subgroup's own rows of level 0, block by block.
struct OwnSums {
  Sums at[kOwnMatrices];
};

uint OwnBlock(uint block) { return gl_SubgroupID * kSubgroupSize + block * kSide; }

void StartWithBias(out OwnSums sums, uint at) {
  [[unroll]] for (uint i = 0; i < kOwnMatrices; ++i) sums.at[i] = LoadBias(at, i % kAcross);
}

// Adds a square of weights times those rows, or times their parents if `level` is 1.
void AddSquare(inout OwnSums sums, uint at, uint stride, int level) {
  [[unroll]] for (uint k = 0; k < kAcross; ++k) {
    [[unroll]] for (uint block = 0; block < kBlocks; ++block) {
      const Inputs inputs = LoadInputs(RowAt(level, OwnBlock(block) % RowsOf(level)), k);
      [[unroll]] for (uint o = 0; o < kAcross; ++o) {
        const uint i = block * kAcross + o;
        sums.at[i] = coopMatMulAdd(LoadWeightMatrix(at, stride, o, k), inputs, sums.at[i]);
      }
    }
  }
}

void ReplaceOwnRows(OwnSums sums, bool relu) {
  subgroupBarrier();
  [[unroll]] for (uint i = 0; i < kOwnMatrices; ++i)
    StoreSums(RowAt(0, OwnBlock(i / kAcross)), i % kAcross, relu ? Relu(sums.at[i]) : sums.at[i]);
  subgroupBarrier();
}

void ApplySquare(out OwnSums sums, uint layer) {
  StartWithBias(sums, layer + kSquareChunks);
  AddSquare(sums, layer, kRowChunks, 0);
}

void AscendToQuads() {
  const uint child = OwnBlock(0) / RowsOf(1);
  OwnSums sums;
  StartWithBias(sums, kUpAt + 4 * kSquareChunks + child * kRowChunks);
  [[unroll]] for (uint i = 0; i < kOwnMatrices; ++i) sums.at[i] += LoadSums(RowAt(0, OwnBlock(i / kAcross)), i % kAcross);
  AddSquare(sums, kUpAt + child * kSquareChunks, kRowChunks, 1);
  ReplaceOwnRows(sums, true);
}

// Leaves the controls in the quad's row.
void Predict(Row features) {
  [[unroll]] for (int c = 0; c < kRowChunks; ++c) StoreChunk(OwnRow() + c, features.chunk[c]);
  barrier();
  OwnSums first, mixed, hidden, controls;
  ApplySquare(mixed, kAgainAt);
  ApplySquare(first, kFirstAt);
  ReplaceOwnRows(first, true);
  barrier();
  Descend(0);
  Descend(1);
  DescendByPairs(2);
  AscendByPairs(2);
  AscendToLevel1();
  AscendToQuads();

  StartWithBias(hidden, kHiddenAt + 2 * kSquareChunks);
  AddSquare(hidden, kHiddenAt, 2 * kRowChunks, 0);
  AddSquare(mixed, kMixAt, kRowChunks, 0);
  ReplaceOwnRows(mixed, true);
  AddSquare(hidden, kHiddenAt + kRowChunks, 2 * kRowChunks, 0);
  ReplaceOwnRows(hidden, true);
  ApplySquare(controls, kControlsAt);
  ReplaceOwnRows(controls, false);
  barrier();
}
