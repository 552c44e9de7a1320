// What a network is told of a quad. Part of quad-inl.h.

// In the order of the network's inputs. A tone is squashed luma, less that of the middle sample.
struct QuadFeatures {
  Real tap_tones[9];  // the middle one is not relative
  Real history_tones[4];
  Real history_errors[4];  // against the samples' tones, interpolated
  Real history_weights[4];
  Real red_blue_change, green_change;  // from the middle sample to the history's mean
  Real outside_range;                  // how far that mean is from the samples' range
  Real phase_x, phase_y;
  Real ratio;
  Real memory[4];
  Real range_or_blur;  // the samples' range. The front stage replaces it with WarpBlur
};

// Between three values a step apart, `offset` (at most 1) before the middle one.
D4R_RULE Real Tent(Real before, Real middle, Real after, Real offset) {
  return middle + Max(offset, 0.F) * (before - middle) + Max(-offset, 0.F) * (after - middle);
}

// Of a value for each tap, at one of the quad's pixels.
D4R_RULE Real Bilinear(const Real values[9], D4R_IN(Taps) taps, int pixel) {
  Real along[3];
  D4R_UNROLL_RULE for (int row = 0; row < 3; ++row) {
    along[row] =
        Tent(values[3 * row], values[3 * row + 1], values[3 * row + 2], OffsetFrom(taps.x, pixel % 2));
  }
  return Tent(along[0], along[1], along[2], OffsetFrom(taps.y, pixel / 2));
}

D4R_RULE Real ToneOf(D4R_IN(Texel) color) { return Squash(Luma(color)); }

// For a back end that keeps ToneOf each sample.
D4R_RULE QuadFeatures DescribeWithTones(D4R_IN(Neighborhood) near, const Real tones_of_taps[9],
                                        D4R_IN(QuadHistory) warped) {
  QuadFeatures features;
  const Real center = tones_of_taps[4];
  Real tones[9];
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
    tones[tap] = tap == 4 ? Real(0.F) : 4.F * tones_of_taps[tap] - 4.F * center;
    features.tap_tones[tap] = tap == 4 ? 2.F * center - 1.F : tones[tap];
  }

  Real mean[3] = {0.F, 0.F, 0.F};
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    features.history_tones[p] = 4.F * ToneOf(warped.pixels[p]) - 4.F * center;
    features.history_errors[p] = features.history_tones[p] - Bilinear(tones, near.taps, p);
    features.history_weights[p] = 0.25F * Log2(Channel(warped.pixels[p], 3) + 0.0625F);
    D4R_UNROLL_RULE for (int c = 0; c < 3; ++c) mean[c] = mean[c] + 0.25F * Channel(warped.pixels[p], c);
  }

  Real change[3];
  Real outside = 0.F;
  Real range = 0.F;
  D4R_UNROLL_RULE for (int c = 0; c < 3; ++c) {
    change[c] = mean[c] - Channel(near.taps.at[4], c);
    outside = outside + Abs(mean[c] - Clamp(mean[c], Channel(near.low, c), Channel(near.high, c)));
    range = range + (Channel(near.high, c) - Channel(near.low, c));
  }
  const Real level = Luma(Higher(near.high, Magnitude(near.low)));
  const Real contrast = 4.F * Reciprocal(0.5F + level + Luma(Abs(mean[0]), Abs(mean[1]), Abs(mean[2])));
  features.red_blue_change = contrast * (change[0] - change[2]);
  features.green_change = contrast * (change[1] - 0.5F * (change[0] + change[2]));
  features.outside_range = contrast * outside;
  features.phase_x = 2.F * near.taps.x.phase;
  features.phase_y = 2.F * near.taps.y.phase;
  features.ratio = 1.5F * (near.taps.x.scale + near.taps.y.scale - 1.F);
  D4R_UNROLL_RULE for (int c = 0; c < 4; ++c) features.memory[c] = Channel(warped.memory, c);
  features.range_or_blur = 0.25F * contrast * range;
  return features;
}

D4R_RULE QuadFeatures DescribeQuad(D4R_IN(Neighborhood) near, D4R_IN(QuadHistory) warped) {
  Real tones[9];
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) tones[tap] = ToneOf(near.taps.at[tap]);
  return DescribeWithTones(near, tones, warped);
}
