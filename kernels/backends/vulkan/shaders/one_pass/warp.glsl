// Fetches one quad's history from where its surface was in the last frame.

const int kWarpSpan = kHistoryTaps + 1;  // of texels, under both pixels of a quad

// The texels under a quad, filtered, and the range of the 3x3 that are nearest to it.
struct Filtered {
  Texel pixels[4];
  Texel low, high;
};

layout(buffer_reference, std430, buffer_reference_align = 8) restrict readonly buffer TexelsIn {
  uvec2 texels[];
};

// In a loop over rows: returns the weights of this row for the upper and the lower pixels, and moves the next
// ones up, since registers have no index. `weights` are the last row's, or zeros.
vec2 NextRowWeights(inout HistoryFilter down, vec2 weights) {
  weights = vec2(down.weight[0], weights.x);
  [[unroll]] for (int i = 1; i < kHistoryTaps; ++i)
    down.weight[i - 1] = down.weight[i];
  down.weight[kHistoryTaps - 1] = 0;
  return weights;
}

void AddRow(inout Filtered filtered, int row, Texel texels[kWarpSpan], HistoryFilter across, vec2 weights) {
  [[unroll]] for (int x = 0; x < 2; ++x) {
    Texel sum = texels[x] * Texel(across.weight[0]);
    [[unroll]] for (int i = 1; i < kHistoryTaps; ++i)
      sum = AddScaled(sum, texels[x + i], across.weight[i]);
    if (row < kHistoryTaps) filtered.pixels[x] = AddScaled(filtered.pixels[x], sum, weights.x);
    if (row > 0) filtered.pixels[2 + x] = AddScaled(filtered.pixels[2 + x], sum, weights.y);
  }
  [[dont_flatten]] if (row >= 2 && row <= 4) {
    const Texel low = min(min(texels[2], texels[3]), texels[4]);
    const Texel high = max(max(texels[2], texels[3]), texels[4]);
    filtered.low = row == 2 ? low : min(filtered.low, low);
    filtered.high = row == 2 ? high : max(filtered.high, high);
  }
}

const Filtered kNoRows = {{Texel(0), Texel(0), Texel(0), Texel(0)}, Texel(0), Texel(0)};

// `memory` is the 2x2 nearest texels, in reading order.
QuadHistory Finish(Filtered filtered, float history_scale, Texel memory[4], vec2 motion, float depth) {
  QuadHistory warped;
  [[unroll]] for (int p = 0; p < 4; ++p)
    warped.pixels[p] = BoundWarped(filtered.pixels[p], filtered.low, filtered.high, history_scale);
  const Texel mixed = MixMemory(MixMemory(memory[0], memory[1], motion.x),
                                MixMemory(memory[2], memory[3], motion.x), motion.y);
  warped.memory = FinishMemory(mixed, depth, op.memory_scale != 0);
  return warped;
}

ivec2 ColorCorner(ivec2 quad, vec2 motion) { return 2 * quad + ivec2(floor(motion)) - 2; }
ivec2 MemoryCorner(ivec2 quad, vec2 motion) { return quad + ivec2(floor(0.5 * motion)); }

// All texels are inside the history, and the exposure has not changed.
QuadHistory WarpUsual(ivec2 quad, vec2 motion, float depth) {
  const uint memory_first = 8 * IndexOf(QuadGrid(), MemoryCorner(quad, motion));
  Texel memory[4];
  [[unroll]] for (int i = 0; i < 4; ++i)
    memory[i] =
        UnpackHalves(TexelsIn(op.previous.memory + (memory_first + i / 2 * 8 * QuadGrid().x)).texels[i % 2]);

  const HistoryFilter across = FilterAt(Fraction(motion.x));
  HistoryFilter down = FilterAt(Fraction(motion.y));
  uint first = 8 * IndexOf(2 * QuadGrid(), ColorCorner(quad, motion));
  Filtered filtered = kNoRows;
  vec2 weights = vec2(0);
  [[unroll]] for (int row = Zero(); row < kWarpSpan; ++row, first += 16 * QuadGrid().x) {
    Texel texels[kWarpSpan];
    [[unroll]] for (int i = 0; i < kWarpSpan; ++i)
      texels[i] = UnpackHalves(TexelsIn(op.previous.color + first).texels[i]);
    weights = NextRowWeights(down, weights);
    AddRow(filtered, row, texels, across, weights);
  }
  return Finish(filtered, 1, memory, motion, depth);
}

QuadHistory WarpAny(ivec2 quad, vec2 motion, float depth, float history_scale) {
  Texel memory[4];
  [[unroll]] for (int i = 0; i < 4; ++i)
    memory[i] = LoadTexel(op.previous.memory,
                          NearestIndex(QuadGrid(), MemoryCorner(quad, motion) + ivec2(i % 2, i / 2)));

  const HistoryFilter across = FilterAt(Fraction(motion.x));
  HistoryFilter down = FilterAt(Fraction(motion.y));
  const ivec2 size = 2 * QuadGrid(), corner = ColorCorner(quad, motion);
  // Beyond the sides the outermost pair of pixels repeats.
  uint columns[kWarpSpan];
  [[unroll]] for (int i = 0; i < kWarpSpan; ++i) {
    const int x = corner.x + i;
    columns[i] = 8 * (min(max(x & ~1, 0), size.x - 2) | x & 1);
  }
  Filtered filtered = kNoRows;
  vec2 weights = vec2(0);
  [[dont_unroll]] for (int row = 0; row < kWarpSpan; ++row) {
    const uint first = min(max(corner.y + row, 0), size.y - 1) * (8 * size.x);
    Texel texels[kWarpSpan];
    [[unroll]] for (int i = 0; i < kWarpSpan; ++i)
      texels[i] = UnpackHalves(TwoWordsIn(op.previous.color + (first + columns[i])).value);
    weights = NextRowWeights(down, weights);
    AddRow(filtered, row, texels, across, weights);
  }
  return Finish(filtered, history_scale, memory, motion, depth);
}

bool HasHistory(ivec2 quad, vec2 motion, ivec2 size) {
  return Both(op.reset == 0,
              Both(WasOnScreen(quad.x, motion.x, size.x), WasOnScreen(quad.y, motion.y, size.y)));
}

// All zeros where there is no history.
QuadHistory WarpQuad(ivec2 quad, vec2 motion, float depth) {
  const float history_scale = StateIn(op.state).value.history_scale;
  const uvec2 corners = uvec2(max(2 * QuadGrid() - kHistoryTaps, 0));
  const bool at_edge = any(greaterThanEqual(uvec2(ColorCorner(quad, motion)), corners));
  QuadHistory warped;
  if (subgroupBallot(at_edge || history_scale != 1 || op.reset != 0).xy == uvec2(0)) {
    warped = WarpUsual(quad, motion, depth);
  } else if (HasHistory(quad, motion, 2 * QuadGrid())) {
    warped = WarpAny(quad, motion, depth, history_scale);
  } else {
    warped = QuadHistory(Texel[](Texel(0), Texel(0), Texel(0), Texel(0)), Texel(0));
  }
  return warped;
}
