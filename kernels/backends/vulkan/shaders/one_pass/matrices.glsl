// The network in cooperative matrices. Weights are the left operand, and places are columns: then a Radeon's
// lane holds channels of one place, which lie together in shared memory. How lanes hold a matrix is the
// driver's secret, so every layer's result goes through that memory.

layout(constant_id = 3) const uint kSide = 16;
layout(constant_id = 4) const uint kSubgroupSize = 32;

const uint kSideChunks = kSide / kChunkHalves;
const uint kAcross = 32 / kSide;  // matrices in the channels of a place
// A subgroup has as many rows of level 0 as it has threads.
const uint kBlocks = kSubgroupSize / kSide;
const uint kOwnMatrices = kBlocks * kAcross;

#define MATRIX(use) coopmat<float16_t, gl_ScopeSubgroup, kSide, kSide, use>
#define Weights MATRIX(gl_MatrixUseA)
#define Inputs MATRIX(gl_MatrixUseB)
#define Sums MATRIX(gl_MatrixUseAccumulator)

const uint kSubgroups = gl_WorkGroupSize.x / kSubgroupSize;
const uint kMatrixChunks = kSide * kSideChunks;

// A chunk for each thread. Weights pass through it, because RADV loads a matrix from an address half by half.
shared uvec4 passing[gl_WorkGroupSize.x];

// A thread's part of the `count` chunks from `at` on.
uvec4 FetchPart(uint at, uint count) {
  return FourWordsIn(op.weights + 16 * at + 16 * (gl_SubgroupInvocationID % count)).value;
}

// Returns where the subgroup's parts lie together.
uint Pass(uvec4 part) {
  const uint first = gl_SubgroupID * kSubgroupSize;
  subgroupBarrier();
  passing[first + gl_SubgroupInvocationID] = part;
  subgroupBarrier();
  return first;
}

// `k` counts matrices along the inputs, whose matrices follow each other.
uvec4 FetchWeights(uint at, uint k) { return FetchPart(at + k * kMatrixChunks, kMatrixChunks); }

Weights ToWeights(uvec4 part) {
  Weights weights;
  coopMatLoad(weights, passing, Pass(part), kSideChunks, gl_CooperativeMatrixLayoutRowMajor);
  return weights;
}

Sums ToBias(uint passed, uint o) {
  Sums bias;
  coopMatLoad(bias, passing, passed + o * kSideChunks, 0, gl_CooperativeMatrixLayoutColumnMajor);
  return bias;
}

Inputs LoadInputs(uint row_at, uint k) {
  Inputs inputs;
  coopMatLoad(inputs, group_memory, row_at + k * kSideChunks, kRowStride,
              gl_CooperativeMatrixLayoutColumnMajor);
  return inputs;
}

Sums LoadSums(uint row_at, uint o) {
  Sums sums;
  coopMatLoad(sums, group_memory, row_at + o * kSideChunks, kRowStride,
              gl_CooperativeMatrixLayoutColumnMajor);
  return sums;
}

void StoreSums(uint row_at, uint o, Sums sums) {
  coopMatStore(sums, group_memory, row_at + o * kSideChunks, kRowStride,
               gl_CooperativeMatrixLayoutColumnMajor);
}

Sums Relu(Sums sums) {
  [[unroll]] for (int i = 0; i < sums.length(); ++i)
    sums[i] = max(sums[i], float16_t(0));
  return sums;
}

// A *strip* is the matrices of a square that make one matrix of outputs.
void AddStrip(inout Sums sums, uvec4 parts[kAcross], uint row_at) {
  [[unroll]] for (uint k = 0; k < kAcross; ++k)
    sums = coopMatMulAdd(ToWeights(parts[k]), LoadInputs(row_at, k), sums);
}

void FetchStrip(out uvec4 parts[kAcross], uint square_at, uint o) {
  [[unroll]] for (uint k = 0; k < kAcross; ++k)
    parts[k] = FetchWeights(square_at + o * kAcross * kMatrixChunks, k);
}

// From `level`, 0 or 1, to the next. The subgroups share out the matrices of the result.
void Descend(int level) {
  const uint layer = kDownAt + level * kDownChunks;
  const uint parents = RowsOf(level + 1);
  [[dont_unroll]] for (uint item = gl_SubgroupID; item < parents / kSide * kAcross; item += kSubgroups) {
    const uint row = item / kAcross * kSide, o = item % kAcross;
    uvec4 parts[4][kAcross];
    [[unroll]] for (uint child = 0; child < 4; ++child)
      FetchStrip(parts[child], layer + child * kSquareChunks, o);
    Sums sums = ToBias(Pass(FetchPart(layer + 4 * kSquareChunks, kRowChunks)), o);
    [[unroll]] for (uint child = 0; child < 4; ++child)
      AddStrip(sums, parts[child], RowAt(level, row) + child * ChildStride(level));
    StoreSums(RowAt(level + 1, row), o, Relu(sums));
  }
  barrier();
}

void AscendToLevel1() {
  const uint layer = kUpAt + kUpChunks;
  [[dont_unroll]] for (uint item = gl_SubgroupID; item < RowsOf(1) / kSide * kAcross; item += kSubgroups) {
    const uint row = item / kAcross * kSide, o = item % kAcross;
    const uint child = row / RowsOf(2);
    uvec4 parts[kAcross];
    FetchStrip(parts, layer + child * kSquareChunks, o);
    Sums sums = ToBias(Pass(FetchPart(layer + 4 * kSquareChunks + child * kRowChunks, kRowChunks)), o);
    sums += LoadSums(RowAt(1, row), o);
    AddStrip(sums, parts, RowAt(2, row % RowsOf(2)));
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
  const uint passed = Pass(FetchPart(at, kRowChunks));
  [[unroll]] for (uint i = 0; i < kOwnMatrices; ++i)
    sums.at[i] = ToBias(passed, i % kAcross);
}

// Adds a square of weights times those rows, or times their parents if `level` is 1.
void AddSquare(inout OwnSums sums, uint at, int level) {
  uvec4 parts[kAcross][kAcross];
  [[unroll]] for (uint o = 0; o < kAcross; ++o)
    FetchStrip(parts[o], at, o);
  [[unroll]] for (uint k = 0; k < kAcross; ++k) {
    Inputs inputs[kBlocks];
    [[unroll]] for (uint block = 0; block < kBlocks; ++block)
      inputs[block] = LoadInputs(RowAt(level, OwnBlock(block) % RowsOf(level)), k);
    [[unroll]] for (uint o = 0; o < kAcross; ++o) {
      const Weights weights = ToWeights(parts[o][k]);
      [[unroll]] for (uint block = 0; block < kBlocks; ++block) {
        const uint i = block * kAcross + o;
        sums.at[i] = coopMatMulAdd(weights, inputs[block], sums.at[i]);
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
  AddSquare(sums, layer, 0);
}

void AscendToQuads() {
  const uint child = OwnBlock(0) / RowsOf(1);
  OwnSums sums;
  StartWithBias(sums, kUpAt + 4 * kSquareChunks + child * kRowChunks);
  [[unroll]] for (uint i = 0; i < kOwnMatrices; ++i)
    sums.at[i] += LoadSums(RowAt(0, OwnBlock(i / kAcross)), i % kAcross);
  AddSquare(sums, kUpAt + child * kSquareChunks, 1);
  ReplaceOwnRows(sums, true);
}

// Leaves the controls in the quad's row.
void Predict(Row features, uint own_row) {
  StoreRow(own_row, features);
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
  AddSquare(hidden, kHiddenAt, 0);
  AddSquare(mixed, kMixAt, 0);
  ReplaceOwnRows(mixed, true);
  AddSquare(hidden, kHiddenAt + kSquareChunks, 0);
  ReplaceOwnRows(hidden, true);
  ApplySquare(controls, kControlsAt);
  ReplaceOwnRows(controls, false);
  barrier();
}
