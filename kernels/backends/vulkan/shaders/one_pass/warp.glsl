// Fetches one quad's history from where its surface was in the last frame.

const int kWarpSpan = kHistoryTaps + 1;  // of texels, under both pixels of a quad

// Both pixels of a row share their filter, and aligned pairs of texels are loaded: the filter is widened by
// one tap, which is zero at one end or the other.
void WarpColor(ivec2 quad, vec2 motion, out Texel pixels[4]) {
  const ivec2 corner = 2 * quad + ivec2(floor(motion)) - 2;
  const bool odd = (corner.x & 1) != 0;
  const HistoryFilter across = FilterAt(Fraction(motion.x));
  const HistoryFilter down = FilterAt(Fraction(motion.y));
  float widened[kWarpSpan];
  [[unroll]] for (int i = 0; i < kWarpSpan; ++i)
    widened[i] = odd ? (i > 0 ? across.weight[i - 1] : 0) : (i < kHistoryTaps ? across.weight[i] : 0);

  const ivec2 pairs = QuadGrid() * ivec2(1, 2);
  const uvec4 columns = 16 * min(max((corner.x >> 1) + ivec4(0, 1, 2, 3), 0), pairs.x - 1);
  const int pitch = 16 * pairs.x;
  const int top = corner.y * pitch;
  Texel low, high;
  [[unroll]] for (int row = 0; row < kWarpSpan; ++row) {
    const uint first = min(max(top + row * pitch, 0), (pairs.y - 1) * pitch);
    Texel texels[8];
    [[unroll]] for (int i = 0; i < 4; ++i) {
      const uvec4 pair = FourWordsIn(op.previous.color + (first + columns[i])).value;
      texels[2 * i] = UnpackHalves(pair.xy);
      texels[2 * i + 1] = UnpackHalves(pair.zw);
    }
    [[unroll]] for (int x = 0; x < 2; ++x) {
      Texel sum = texels[x] * Texel(widened[0]);
      [[unroll]] for (int i = 1; i < kWarpSpan; ++i) sum = AddScaled(sum, texels[x + i], widened[i]);
      [[unroll]] for (int y = 0; y < 2; ++y) {
        const int tap = row - y, p = 2 * y + x;
        if (tap == 0) pixels[p] = sum * Texel(down.weight[0]);
        if (tap > 0 && tap < kHistoryTaps) pixels[p] = AddScaled(pixels[p], sum, down.weight[tap]);
      }
    }
    if (row >= 2 && row <= 4) {
      const Texel third = UnpackHalves(odd ? PackHalves(texels[5]) : PackHalves(texels[2]));
      low = min(min(texels[3], texels[4]), row == 2 ? third : min(third, low));
      high = max(max(texels[3], texels[4]), row == 2 ? third : max(third, high));
    }
  }
  const float scale = StateIn(op.state).value.history_scale;
  [[unroll]] for (int p = 0; p < 4; ++p) pixels[p] = BoundWarped(pixels[p], low, high, scale);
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
