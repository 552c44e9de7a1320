// The network in cooperative matrices that lanes hold as mma.sync's fragments, with places as rows. Knowing
// that, a lane loads its own part of the weights, and a layer's sums are the next one's inputs as they are.
// Only NVIDIA's driver gets this form, and the self-test shows whether it still holds them so.

#define MATRIX(use) coopmat<float16_t, gl_ScopeSubgroup, 16, 16, use>
#define Inputs MATRIX(gl_MatrixUseA)
#define Weights MATRIX(gl_MatrixUseB)
#define Sums MATRIX(gl_MatrixUseAccumulator)

const int kLanes = 32;
const int kLaneHalves = 8;  // of a matrix

// The matrix that starts `after` chunks from chunk `at`. A constant in `after` costs no arithmetic.
Weights LoadMatrix(uint at, uint after) {
  const Chunk own = LoadWeights(WeightsAt(at + gl_SubgroupInvocationID), int(after));
  Weights weights;
  [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
    weights[i] = own.pair[i / 2][i % 2];
  return weights;
}

// A lane's elements are four columns of its upper row, then the same of its lower. Here and below, `o` and
// `k` count matrices along a square's outputs and inputs.
Sums LoadBias(uint at, uint o) {
  const f16vec4 own = UnpackHalves(TwoWordsIn(WeightsAt(at + gl_SubgroupInvocationID % 4) + 8 * o).value);
  Sums bias;
  [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
    bias[i] = own[i % 4];
  return bias;
}

// These take 16 rows from `row` on.
Inputs LoadInputs(int level, uint row, uint k) {
  Inputs inputs;
  coopMatLoad(inputs, group_memory, RowAt(level, row) + 2 * k, RowStride(level),
              gl_CooperativeMatrixLayoutRowMajor);
  return inputs;
}

Sums AsSums(Inputs inputs) {
  Sums sums;
  [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
    sums[i] = inputs[i];
  return sums;
}

Sums LoadSums(int level, uint row, uint o) { return AsSums(LoadInputs(level, row, o)); }

void StoreSums(int level, uint row, uint o, Sums sums) {
  coopMatStore(sums, group_memory, RowAt(level, row) + 2 * o, RowStride(level),
               gl_CooperativeMatrixLayoutRowMajor);
}

Sums Relu(Sums sums) {
  [[unroll]] for (int i = 0; i < kLaneHalves; i += 2) {
    const f16vec2 pair = Relu(f16vec2(sums[i], sums[i + 1]));
    sums[i] = pair.x;
    sums[i + 1] = pair.y;
  }
  return sums;
}

// A step to a coarser level, or back to level 1 or 2, has a matrix of the result for each subgroup. Two
// neighbouring subgroups have the same rows.
uint OwnOutputs() { return gl_SubgroupID % 2; }
uint OwnChild() { return gl_SubgroupID / 2; }

// The subgroup's part of such a step's layer. It is loaded ahead, while other subgroups work.
struct Descent {
  Sums bias;
  Weights weights[8];
};
struct Ascent {
  Sums bias;
  Weights weights[2];
};

Descent LoadDescent(uint from_level) {
  const uint layer = from_level * kDownChunks;
  Descent descent;
  descent.bias = LoadBias(kDownAt + layer + 4 * kSquareChunks, OwnOutputs());
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    descent.weights[i] =
        LoadMatrix(layer + 2 * kLanes * OwnOutputs(), kDownAt + i / 2 * kSquareChunks + i % 2 * kLanes);
  }
  return descent;
}

Ascent LoadAscent(uint to_level) {
  const uint layer = kUpAt + to_level * kUpChunks;
  Ascent ascent;
  ascent.bias = LoadBias(layer + 4 * kSquareChunks + OwnChild() * kRowChunks, OwnOutputs());
  [[unroll]] for (uint k = 0; k < 2; ++k)
    ascent.weights[k] = LoadMatrix(2 * kLanes * gl_SubgroupID, layer + k * kLanes);
  return ascent;
}

// From `level`, 0 or 1, to 16 rows of the next.
void Descend(int level, uint row, Descent descent) {
  Sums sums = descent.bias;
  [[unroll]] for (uint i = 0; i < 8; ++i)
    sums = coopMatMulAdd(LoadInputs(level, i / 2 * RowsOf(level + 1) + row, i % 2), descent.weights[i], sums);
  StoreSums(level + 1, row, OwnOutputs(), Relu(sums));
}

void AscendToLevel1(Ascent ascent) {
  Sums sums = ascent.bias + LoadSums(1, 16 * OwnChild(), OwnOutputs());
  [[unroll]] for (uint k = 0; k < 2; ++k)
    sums = coopMatMulAdd(LoadInputs(2, 0, k), ascent.weights[k], sums);
  StoreSums(1, 16 * OwnChild(), OwnOutputs(), Relu(sums));
}

// To and from level 3 there are only four rows, one for each tile. They fill a matrix four times over. A lane
// has a word of this chunk and of the next.
uint LaneChunk(int level, uint row, uint k) {
  return RowAt(level, row + gl_SubgroupInvocationID / 4 % 4) + 2 * k;
}

Inputs LoadFourInputs(int level, uint row, uint k) {
  const uint at = LaneChunk(level, row, k), word = gl_SubgroupInvocationID % 4;
  const f16vec4 own = UnpackHalves(uvec2(group_memory[at][word], group_memory[at + 1][word]));
  Inputs inputs;
  [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
    inputs[i] = own[i % 4];
  return inputs;
}

void StoreFourRectified(int level, uint row, Sums sums) {
  const uint at = LaneChunk(level, row, OwnOutputs()), word = gl_SubgroupInvocationID % 4;
  if (gl_SubgroupInvocationID >= 16) return;
  group_memory[at][word] = packFloat2x16(Relu(f16vec2(sums[0], sums[1])));
  group_memory[at + 1][word] = packFloat2x16(Relu(f16vec2(sums[2], sums[3])));
}

void DescendToTiles(Descent descent) {
  Sums sums = descent.bias;
  [[unroll]] for (uint i = 0; i < 8; ++i)
    sums = coopMatMulAdd(LoadFourInputs(2, i / 2 * 4, i % 2), descent.weights[i], sums);
  StoreFourRectified(3, 0, sums);
}

void AscendFromTiles(Ascent ascent) {
  Sums sums = ascent.bias + AsSums(LoadFourInputs(2, 4 * OwnChild(), OwnOutputs()));
  [[unroll]] for (uint k = 0; k < 2; ++k)
    sums = coopMatMulAdd(LoadFourInputs(3, 0, k), ascent.weights[k], sums);
  subgroupBarrier();
  StoreFourRectified(2, 4 * OwnChild(), sums);
}

// The subgroup's own 32 rows of level 0, in reading order.
struct OwnSums {
  Sums at[4];
};
struct OwnInputs {
  Inputs at[4];
};

uint OwnFirstRow(uint matrix) { return gl_SubgroupID * kLanes + matrix / 2 * 16; }

// Those rows, or their parents if `level` is 1.
OwnInputs LoadOwn(int level) {
  OwnInputs inputs;
  [[unroll]] for (uint i = 0; i < 4; ++i)
    inputs.at[i] = LoadInputs(level, OwnFirstRow(i) % RowsOf(level), i % 2);
  return inputs;
}

void StoreOwn(OwnSums sums, bool relu) {
  subgroupBarrier();
  [[unroll]] for (uint i = 0; i < 4; ++i)
    StoreSums(0, OwnFirstRow(i), i % 2, relu ? Relu(sums.at[i]) : sums.at[i]);
}

OwnInputs Relu(OwnSums sums) {
  OwnInputs inputs;
  [[unroll]] for (uint matrix = 0; matrix < 4; ++matrix) {
    const Sums rectified = Relu(sums.at[matrix]);
    [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
      inputs.at[matrix][i] = rectified[i];
  }
  return inputs;
}

OwnSums StartWithBias(uint at) {
  OwnSums sums;
  [[unroll]] for (uint i = 0; i < 4; ++i)
    sums.at[i] = LoadBias(at, i % 2);
  return sums;
}

// Its matrices in reading order.
struct Square {
  Weights at[4];
};

Square LoadSquare(uint at, uint after) {
  Square square;
  [[unroll]] for (uint i = 0; i < 4; ++i)
    square.at[i] = LoadMatrix(at, after + i * kLanes);
  return square;
}
Square LoadSquare(uint at) { return LoadSquare(0, at); }

OwnSums AddSquare(OwnSums sums, Square square, OwnInputs inputs) {
  [[unroll]] for (uint k = 0; k < 2; ++k) {
    [[unroll]] for (uint i = 0; i < 4; ++i)
      sums.at[i] = coopMatMulAdd(inputs.at[i / 2 * 2 + k], square.at[i % 2 * 2 + k], sums.at[i]);
  }
  return sums;
}

OwnSums ApplySquare(uint layer, OwnInputs inputs) {
  return AddSquare(StartWithBias(layer + kSquareChunks), LoadSquare(layer), inputs);
}

// From level 0 to level 3 and back. Each step's weights are on their way before the step ahead of it ends.
OwnInputs Inform() {
  const Descent from_quads = LoadDescent(0);
  barrier();
  Descend(0, 16 * OwnChild(), from_quads);
  // The first two subgroups make level 2, and the next two level 3.
  Descent coarse;
  if (gl_SubgroupID < 4) coarse = LoadDescent(1 + gl_SubgroupID / 2);
  barrier();
  if (gl_SubgroupID / 2 == 0) Descend(1, 0, coarse);
  const Ascent from_tiles = LoadAscent(2);
  barrier();
  if (gl_SubgroupID / 2 == 1) DescendToTiles(coarse);
  const Ascent to_level_1 = LoadAscent(1);
  barrier();
  AscendFromTiles(from_tiles);
  OwnSums sums = StartWithBias(kUpAt + 4 * kSquareChunks + OwnChild() * kRowChunks);
  const Square to_quads = LoadSquare(OwnChild() * kSquareChunks, kUpAt);
  barrier();
  AscendToLevel1(to_level_1);
  [[unroll]] for (uint i = 0; i < 4; ++i)
    sums.at[i] += LoadSums(0, OwnFirstRow(i), i % 2);
  barrier();
  return Relu(AddSquare(sums, to_quads, LoadOwn(1)));
}

// Leaves the controls in the quad's row.
void Predict(Row features, uint own_row) {
  StoreRow(own_row, features);
  barrier();
  const OwnInputs inputs = LoadOwn(0);
  StoreOwn(ApplySquare(kFirstAt, inputs), true);
  const OwnSums again = ApplySquare(kAgainAt, inputs);
  const OwnInputs informed = Inform();
  const OwnInputs mixed = Relu(AddSquare(again, LoadSquare(kMixAt), informed));
  OwnSums hidden = AddSquare(StartWithBias(kHiddenAt + 2 * kSquareChunks), LoadSquare(kHiddenAt), informed);
  hidden = AddSquare(hidden, LoadSquare(kHiddenAt + kSquareChunks), mixed);
  StoreOwn(ApplySquare(kControlsAt, Relu(hidden)), false);
  barrier();
}
