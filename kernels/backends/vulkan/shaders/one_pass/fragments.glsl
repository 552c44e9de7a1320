// The network in cooperative matrices that lanes hold as mma.sync's fragments, with places as rows. Knowing
// that, a lane loads its own part of the weights, and a layer's sums are the next one's inputs as they are.
// Only NVIDIA's driver gets this form, and the self-test shows whether it still holds them so.

#define MATRIX(use) coopmat<float16_t, gl_ScopeSubgroup, 16, 16, use>
#define Inputs MATRIX(gl_MatrixUseA)
#define Weights MATRIX(gl_MatrixUseB)
#define Sums MATRIX(gl_MatrixUseAccumulator)

const int kLanes = 32;
const int kLaneHalves = 8;  // of a matrix

// `o` and `k` count matrices along a square's outputs and inputs.
Weights LoadSquarePart(uint square_at, uint o, uint k) {
  const DeviceAddress at = WeightsAt(square_at + 2 * kLanes * o + gl_SubgroupInvocationID);
  const Chunk own = LoadWeights(at, int(kLanes * k));
  Weights weights;
  [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
    weights[i] = own.pair[i / 2][i % 2];
  return weights;
}

// A lane's elements are four columns of its upper row, then the same of its lower.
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

Sums LoadSums(int level, uint row, uint o) {
  const Inputs inputs = LoadInputs(level, row, o);
  Sums sums;
  [[unroll]] for (int i = 0; i < kLaneHalves; ++i)
    sums[i] = inputs[i];
  return sums;
}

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

// From `level`, 0 or 1, to the next, with a matrix of the result for each subgroup. The weights are on their
// way while it waits for the level.
void Descend(int level) {
  const uint layer = kDownAt + level * kDownChunks;
  const uint parents = RowsOf(level + 1);
  const uint row = gl_SubgroupID / 2 * 16, o = gl_SubgroupID % 2;
  const bool takes_part = level == 0 || row < parents;
  Weights weights[8];
  Sums sums;
  if (takes_part) {
    sums = LoadBias(layer + 4 * kSquareChunks, o);
    [[unroll]] for (uint i = 0; i < 8; ++i)
      weights[i] = LoadSquarePart(layer + i / 2 * kSquareChunks, o, i % 2);
  }
  barrier();
  if (takes_part) {
    [[unroll]] for (uint i = 0; i < 8; ++i)
      sums = coopMatMulAdd(LoadInputs(level, i / 2 * parents + row % parents, i % 2), weights[i], sums);
    StoreSums(level + 1, row, o, Relu(sums));
  }
}

void AscendToLevel1() {
  const uint layer = kUpAt + kUpChunks;
  const uint child = gl_SubgroupID / 2, o = gl_SubgroupID % 2;
  Sums sums = LoadBias(layer + 4 * kSquareChunks + child * kRowChunks, o) + LoadSums(1, 16 * child, o);
  [[unroll]] for (uint k = 0; k < 2; ++k)
    sums = coopMatMulAdd(LoadInputs(2, 0, k), LoadSquarePart(layer + child * kSquareChunks, o, k), sums);
  StoreSums(1, 16 * child, o, Relu(sums));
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

OwnSums AddSquare(OwnSums sums, uint at, OwnInputs inputs) {
  [[unroll]] for (uint k = 0; k < 2; ++k) {
    [[unroll]] for (uint i = 0; i < 4; ++i)
      sums.at[i] = coopMatMulAdd(inputs.at[i / 2 * 2 + k], LoadSquarePart(at, i % 2, k), sums.at[i]);
  }
  return sums;
}

OwnSums ApplySquare(uint layer, OwnInputs inputs) {
  return AddSquare(StartWithBias(layer + kSquareChunks), layer, inputs);
}

OwnInputs AscendToQuads() {
  const uint child = gl_SubgroupID / 2;
  OwnSums sums = StartWithBias(kUpAt + 4 * kSquareChunks + child * kRowChunks);
  [[unroll]] for (uint i = 0; i < 4; ++i)
    sums.at[i] += LoadSums(0, OwnFirstRow(i), i % 2);
  barrier();
  return Relu(AddSquare(sums, kUpAt + child * kSquareChunks, LoadOwn(1)));
}

// Leaves the controls in the quad's row.
void Predict(Row features, uint own_row) {
  StoreRow(own_row, features);
  barrier();
  const OwnInputs inputs = LoadOwn(0);
  StoreOwn(ApplySquare(kFirstAt, inputs), true);
  const OwnSums again = ApplySquare(kAgainAt, inputs);
  Descend(0);
  Descend(1);
  barrier();
  DescendByPairs(2);
  AscendByPairs(2);
  AscendToLevel1();
  const OwnInputs informed = AscendToQuads();

  OwnSums hidden = AddSquare(StartWithBias(kHiddenAt + 2 * kSquareChunks), kHiddenAt, informed);
  hidden = AddSquare(hidden, kHiddenAt + kSquareChunks, Relu(AddSquare(again, kMixAt, informed)));
  StoreOwn(ApplySquare(kControlsAt, Relu(hidden)), false);
  barrier();
}
