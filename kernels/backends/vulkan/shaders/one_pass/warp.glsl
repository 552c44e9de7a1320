// Fetches one quad's history from where its surface was in the last frame.

const int kWarpSpan = kHistoryTaps + 1;  // of texels, under both pixels of a quad

// The texels under a quad, filtered, and the range of the 3x3 that are nearest to it.
struct Filtered {
  Texel pixels[4];
  Texel low, high;
};

layout(buffer_reference, std430, buffer_reference_align = 8) restrict readonly buffer TexelsIn { uvec2 texels[]; };

// For the quad's left or right pixels.
Texel FilterRow(Texel texels[kWarpSpan], int x, HistoryFilter across) {
  Texel sum = texels[x] * Texel(across.weight[0]);
  [[unroll]] for (int i = 1; i < kHistoryTaps; ++i) sum = AddScaled(sum, texels[x + i], across.weight[i]);
  return sum;
}

void AddToRange(inout Filtered filtered, Texel texels[kWarpSpan], bool first) {
  const Texel low = min(min(texels[2], texels[3]), texels[4]);
  const Texel high = max(max(texels[2], texels[3]), texels[4]);
  filtered.low = first ? low : min(filtered.low, low);
  filtered.high = first ? high : max(filtered.high, high);
}

Filtered FilterInside(ivec2 corner, HistoryFilter across, HistoryFilter down) {
  const uint pitch = 16 * QuadGrid().x;
  const uint first = corner.y * pitch + 8 * corner.x;
  Filtered filtered;
  [[unroll]] for (int row = 0; row < kWarpSpan; ++row) {
    TexelsIn from = TexelsIn(op.previous.color + (first + row * pitch));
    Texel texels[kWarpSpan];
    [[unroll]] for (int i = 0; i < kWarpSpan; ++i) texels[i] = UnpackHalves(from.texels[i]);
    [[unroll]] for (int p = 0; p < 4; ++p) {
      const int tap = row - p / 2;
      const Texel sum = FilterRow(texels, p % 2, across);
      if (tap == 0) filtered.pixels[p] = sum * Texel(down.weight[0]);
      if (tap > 0 && tap < kHistoryTaps) filtered.pixels[p] = AddScaled(filtered.pixels[p], sum, down.weight[tap]);
    }
    if (row >= 2 && row <= 4) AddToRange(filtered, texels, row == 2);
  }
  return filtered;
}

// In a loop over rows: returns the weights of this row for the upper and the lower pixels, and moves the next
// ones up, since registers have no index. `weights` are the last row's, or zeros.
vec2 NextRowWeights(inout HistoryFilter down, vec2 weights) {
  weights = vec2(down.weight[0], weights.x);
  [[unroll]] for (int i = 1; i < kHistoryTaps; ++i) down.weight[i - 1] = down.weight[i];
  down.weight[kHistoryTaps - 1] = 0;
  return weights;
}

// Beyond the sides the outermost pair of pixels repeats.
Filtered FilterAtEdge(ivec2 corner, HistoryFilter across, HistoryFilter down) {
  const ivec2 size = 2 * QuadGrid();
  uint columns[kWarpSpan];
  [[unroll]] for (int i = 0; i < kWarpSpan; ++i) {
    const int x = corner.x + i;
    columns[i] = 8 * (min(max(x & ~1, 0), size.x - 2) | x & 1);
  }
  Filtered filtered = {{Texel(0), Texel(0), Texel(0), Texel(0)}, Texel(kLargestHalf), Texel(-kLargestHalf)};
  vec2 weights = vec2(0);
  [[dont_unroll]] for (int row = 0; row < kWarpSpan; ++row) {
    const uint first = min(max(corner.y + row, 0), size.y - 1) * (8 * size.x);
    Texel texels[kWarpSpan];
    [[unroll]] for (int i = 0; i < kWarpSpan; ++i)
      texels[i] = UnpackHalves(TwoWordsIn(op.previous.color + (first + columns[i])).value);
    weights = NextRowWeights(down, weights);
    [[unroll]] for (int p = 0; p < 4; ++p)
      filtered.pixels[p] = AddScaled(filtered.pixels[p], FilterRow(texels, p % 2, across), weights[p / 2]);
    [[dont_flatten]] if (row >= 2 && row <= 4) AddToRange(filtered, texels, false);
  }
  return filtered;
}

void WarpColor(ivec2 quad, vec2 motion, out Texel pixels[4]) {
  const ivec2 corner = 2 * quad + ivec2(floor(motion)) - 2;
  const HistoryFilter across = FilterAt(Fraction(motion.x));
  const HistoryFilter down = FilterAt(Fraction(motion.y));
  const bool at_edge = any(greaterThanEqual(uvec2(corner), uvec2(max(2 * QuadGrid() - kHistoryTaps, 0))));
  Filtered filtered;
  if (subgroupBallot(at_edge).xy == uvec2(0)) {
    filtered = FilterInside(corner, across, down);
  } else {
    filtered = FilterAtEdge(corner, across, down);
  }
  const float scale = StateIn(op.state).value.history_scale;
  [[unroll]] for (int p = 0; p < 4; ++p) pixels[p] = BoundWarped(filtered.pixels[p], filtered.low, filtered.high, scale);
}

Texel WarpMemory(ivec2 quad, vec2 motion, float depth) {
  const ivec2 corner = quad + ivec2(floor(0.5 * motion));
  Texel rows[2];
  [[unroll]] for (int row = 0; row < 2; ++row) {
    rows[row] = MixMemory(LoadTexel(op.previous.memory, NearestIndex(QuadGrid(), corner + ivec2(0, row))),
                          LoadTexel(op.previous.memory, NearestIndex(QuadGrid(), corner + ivec2(1, row))), motion.x);
  }
  return FinishMemory(MixMemory(rows[0], rows[1], motion.y), depth, op.memory_scale != 0);
}

bool HasHistory(ivec2 quad, vec2 motion, ivec2 size) {
  return Both(op.reset == 0, Both(WasOnScreen(quad.x, motion.x, size.x), WasOnScreen(quad.y, motion.y, size.y)));
}

// All zeros where there is no history.
QuadHistory WarpQuad(ivec2 quad, vec2 motion, float depth) {
  QuadHistory warped = {{Texel(0), Texel(0), Texel(0), Texel(0)}, Texel(0)};
  if (HasHistory(quad, motion, 2 * QuadGrid())) {
    warped.memory = WarpMemory(quad, motion, depth);
    WarpColor(quad, motion, warped.pixels);
  }
  return warped;
}
