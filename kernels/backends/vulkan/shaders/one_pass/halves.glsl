// The network in packed halves. A *team* is the threads that make the same pairs of a layer's outputs, and
// every layer's result goes through shared memory.
//
// The loops over strips stay loops. Their trips tell a slim network from a full one, and the code fits the
// 32 KiB of a Radeon's instruction cache.

// The places of a tile. A Radeon's subgroup is in one team and has its weights as scalars, so one will do.
// Elsewhere the loads of weights would take longer than the products.
const int kSiblings = kScalarLoads ? 1 : 4;
// Between levels 0 and 1, each child has weights of its own.
const int kDownParents = kScalarLoads ? 1 : 2;
const int kUpParents = kScalarLoads ? 1 : 4;

// Of the group. Predict sets it.
uint own_quarter;

// Where each team covers all 64 parents.
uint OwnTeam(int parents) { return parents == 1 ? own_quarter : Thread() / (64 / parents); }

// The row of the thread's first parent, or of that one's first child. The next parent's is 16 rows on.
uint OwnFirstRow(int level, int parents) {
  const uint block = Thread() / 16 % (4 / parents) * parents;
  return RowAt(level, 0) + Thread() % 16 * kFineRowStride + block * (RowAt(level, 16) - RowAt(level, 0));
}

// Before or after other teams touch the same rows of level 0. With one place a thread, none does.
void WaitForTeams() {
  if (kSiblings > 1) barrier();
}

void DescendFromQuads(uint chunks) {
  const Shape shape = {kDownParents, kSixteenRowsStride, 4 / kDownParents};
  const Shape of_parents = {shape.places, kLevel1SixteenRowsStride, shape.pairs};
  const uint pair = OwnTeam(shape.places) * shape.pairs;
  Tile sums = StartWithBias(shape, kDownAt + 4 * kSquareChunks, pair);
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c) {
    [[unroll]] for (int child = Zero(); child < 4; ++child) {
      AddProducts(shape, sums, StripAt(c, pair), kDownAt + child * kSquareChunks,
                  LoadInputs(shape, OwnFirstRow(0, shape.places) + c + child * kSixtyFourRowsStride));
    }
  }
  StoreTile(of_parents, OwnFirstRow(1, shape.places), pair, Relu(shape, sums));
  barrier();
}

void AscendToQuads(bool full) {
  const Shape shape = {kUpParents, kSixteenRowsStride, kUpperPair / kUpParents};
  const Shape of_parents = {shape.places, kLevel1SixteenRowsStride, shape.pairs};
  const uint child = own_quarter, pair = OwnTeam(shape.places) % shape.places * shape.pairs;
  const uint row_at = OwnFirstRow(0, shape.places) + child * kSixtyFourRowsStride;
  SplitTile sums = StartSplit(shape, kUpAt + 4 * kSquareChunks + child * kRowChunks, pair, full);
  [[dont_flatten]] if (full)
    AddRows(shape, sums.upper, row_at + kUpperPair / 4, pair);
  AddRows(shape, sums.lower, row_at, pair);
  [[dont_unroll]] for (uint c = 0; c < kRowChunks; ++c) {
    const Inputs parents = LoadInputs(of_parents, OwnFirstRow(1, shape.places) + c);
    const DeviceAddress at = StripAt(kRowChunks * child + c, pair);
    AddProducts(shape, sums.lower, at, kUpAt, parents);
    [[dont_flatten]] if (full)
      AddProducts(shape, sums.upper, at, kUpAt + 2 * kUpperPair, parents);
  }
  StoreRectified(shape, row_at, pair, sums, full);
  WaitForTeams();
}

// On level 0, the teams share out the pairs of a row, of half a row or of a chunk.
Shape ShareOf(int pairs) { return Shape(kSiblings, kSixtyFourRowsStride, pairs / kSiblings); }
Shape OfRow() { return ShareOf(kRowPairs); }
Shape OfHalf() { return ShareOf(kRowPairs / 2); }
Shape OfChunk() { return ShareOf(4); }

uint OwnFirstPair(Shape shape) { return own_quarter % kSiblings * shape.pairs; }
uint OwnSiblings() { return OwnFirstRow(0, 1) + own_quarter / kSiblings * kSiblings * kSixtyFourRowsStride; }

void ReplaceSiblings(SplitTile sums, bool full) {
  WaitForTeams();
  StoreRectified(OfHalf(), OwnSiblings(), OwnFirstPair(OfHalf()), sums, full);
}

// Replaces the features with level 0, and returns `again` of them.
SplitTile Embed(bool full) {
  const uint pair = OwnFirstPair(OfHalf());
  SplitTile first = StartSplit(OfHalf(), kFirstAt + kSquareChunks, pair, full);
  SplitTile again = StartSplit(OfHalf(), kAgainAt + kSquareChunks, pair, full);
  [[dont_unroll]] for (uint c = 0; c < kRowChunks; ++c) {
    const Inputs features = LoadInputs(OfHalf(), OwnSiblings() + c);
    const DeviceAddress at = StripAt(c, pair);
    AddProducts(OfHalf(), first.lower, at, kFirstAt, features);
    AddProducts(OfHalf(), again.lower, at, kAgainAt, features);
    [[dont_flatten]] if (full) {
      AddProducts(OfHalf(), first.upper, at, kFirstAt + 2 * kUpperPair, features);
      AddProducts(OfHalf(), again.upper, at, kAgainAt + 2 * kUpperPair, features);
    }
  }
  ReplaceSiblings(first, full);
  barrier();
  return again;
}

// Replaces level 0 with `hidden`. `mixed` starts as `again`.
void Mix(SplitTile mixed, uint chunks) {
  const bool full = chunks == kRowChunks;
  const uint pair = OwnFirstPair(OfRow());
  Tile hidden = StartWithBias(OfRow(), kHiddenAt + 2 * kSquareChunks, pair);
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c) {
    const Inputs own = LoadInputs(OfRow(), OwnSiblings() + c);
    const DeviceAddress at = StripAt(c, OwnFirstPair(OfHalf()));
    AddProducts(OfRow(), hidden, StripAt(c, pair), kHiddenAt, own);
    AddProducts(OfHalf(), mixed.lower, at, kMixAt, own);
    [[dont_flatten]] if (full)
      AddProducts(OfHalf(), mixed.upper, at, kMixAt + 2 * kUpperPair, own);
  }
  ReplaceSiblings(mixed, full);
  WaitForTeams();
  [[dont_unroll]] for (uint c = 0; c < chunks; ++c) {
    AddProducts(OfRow(), hidden, StripAt(c, pair), kHiddenAt + kSquareChunks,
                LoadInputs(OfRow(), OwnSiblings() + c));
  }
  WaitForTeams();
  StoreTile(OfRow(), OwnSiblings(), pair, Relu(OfRow(), hidden));
  WaitForTeams();
}

// Replaces `hidden` with the controls.
void Control() {
  const uint lower_pair = OwnFirstPair(OfHalf()), upper_pair = kUpperPair + OwnFirstPair(OfChunk());
  Tile lower = StartWithBias(OfHalf(), kControlsAt + kSquareChunks, lower_pair);
  Tile upper = StartWithBias(OfChunk(), kControlsAt + kSquareChunks, upper_pair);
  [[dont_unroll]] for (uint c = 0; c < kRowChunks; ++c) {
    const Inputs hidden = LoadInputs(OfHalf(), OwnSiblings() + c);
    AddProducts(OfHalf(), lower, StripAt(c, lower_pair), kControlsAt, hidden);
    AddProducts(OfChunk(), upper, StripAt(c, upper_pair), kControlsAt, hidden);
  }
  WaitForTeams();
  StoreTile(OfHalf(), OwnSiblings(), lower_pair, lower);
  StoreTile(OfChunk(), OwnSiblings(), upper_pair, upper);
  barrier();
}

// Leaves the controls in the quad's row.
void Predict(Row features, uint own_row) {
  const uint chunks = WordIn(op.weights).value;
  own_quarter = subgroupBroadcastFirst(Thread()) / 64 % 4;
  StoreRow(own_row, features);
  barrier();
  const SplitTile again = Embed(chunks == kRowChunks);
  DescendFromQuads(chunks);
  DescendByPairs(1);
  DescendByPairs(2);
  AscendByPairs(2);
  AscendByPairs(1);
  AscendToQuads(chunks == kRowChunks);
  Mix(again, chunks);
  Control();
}
