// A quad's alpha from its 3x3 samples, with fixed controls in place of a network's. Only `x` and `y` of the
// Taps are read. See ../constants.h.

// A sample's weight is 2^-(this x distance)^2, in output pixels.
const float kNarrow = 2.25F;
// The history's weight, as a number of frames.
const float kFramesKept = 6;

// On a straight edge, a pixel and a sample differ by about this, plus the second times their distance. More
// means that alpha has changed with no motion to say so.
const float kEdgeStep = 0.45F;
const float kEdgeSlope = 0.8F;

struct QuadAlpha {
  float pixels[4];
};

// Where there is no history.
D4R_RULE QuadAlpha InterpolateAlpha(D4R_IN(Taps) taps, const float alpha[9]) {
  QuadAlpha result;
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) result.pixels[p] = Bilinear(alpha, taps, p);
  return result;
}

D4R_RULE QuadAlpha BlendAlpha(D4R_IN(Taps) taps, const float alpha[9], D4R_IN(QuadAlpha) warped) {
  // The integral of that weight, times the samples in a pixel.
  const float kept = kFramesKept * 4.53F / (kNarrow * kNarrow) * taps.x.scale * taps.y.scale;
  const float inverse_x = 1 / taps.x.scale;
  const float inverse_y = 1 / taps.y.scale;
  QuadAlpha result;
  float surprise = 0;
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    float sum = 0;
    float total = kept;
    float low = 1;  // these two: of the samples that surround the pixel
    float high = 0;
    D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
      const float dx = OffsetFrom(taps.x, p % 2) + ToReal(tap % 3 - 1);
      const float dy = OffsetFrom(taps.y, p / 2) + ToReal(tap / 3 - 1);
      const float squared = dx * inverse_x * dx * inverse_x + dy * inverse_y * dy * inverse_y;
      const float weight = Exp2(-kNarrow * kNarrow * squared);
      sum += weight * alpha[tap];
      total += weight;
      const bool surrounds = Max(Abs(dx), Abs(dy)) <= 1;
      low = Min(low, surrounds ? alpha[tap] : 1);
      high = Max(high, surrounds ? alpha[tap] : 0);
      const float step = Abs(alpha[tap] - Clamp(warped.pixels[p], 0.F, 1.F));
      surprise = Max(surprise, step - kEdgeStep - kEdgeSlope * Sqrt(squared));
    }
    result.pixels[p] = (sum + kept * Clamp(warped.pixels[p], low, high)) / total;
  }
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    result.pixels[p] = Lerp(result.pixels[p], Bilinear(alpha, taps, p), Min(2 * surprise, 1.F));
  }
  return result;
}
