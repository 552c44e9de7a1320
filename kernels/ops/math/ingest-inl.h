// From a pixel of the game's images to a clean sample. See constants.h.

struct RawPixel {
  Real color[3];
  Real depth;
  Real motion_x, motion_y;
};

struct CleanPixel {
  Real color[3];            // encoded
  Real depth;               // sqrt(inverted depth)
  Real motion_x, motion_y;  // output pixels to the previous frame
  Real peak;                // the largest magnitude of HDR colour, as it was given
  Truth good;               // no value had to be replaced
};

D4R_RULE Truth IsAmount(Real value) { return Both(value >= 0.F, IsFinite(value)); }

// Later stages see only ratios of depths, so a distance may have any unit. Its sky is 0, or far away.
D4R_RULE Real InvertedDepth(D4R_IN(PixelConventions) given, Real depth) {
  if (given.depth_is_distance) return Select(Abs(depth) <= 1e-30F, 0.F, Reciprocal(Abs(depth)));
  return given.depth_inverted ? depth : 1.F - depth;
}

D4R_RULE CleanPixel Ingest(D4R_IN(PixelConventions) given, D4R_IN(RawPixel) raw) {
  CleanPixel clean;
  const Real nearness = InvertedDepth(given, raw.depth);
  Truth all_good = IsAmount(nearness);
  clean.depth = Min(Sqrt(Select(all_good, nearness, 0.F)), kLargestEncoded);

  Real peak = 0.F;
  D4R_UNROLL_RULE for (int c = 0; c < 3; ++c) {
    // Linear colour is negative outside the gamut of its primaries.
    const Real size = given.hdr ? Abs(raw.color[c]) : raw.color[c];
    const Truth good = given.hdr ? IsFinite(raw.color[c]) : IsAmount(size);
    const Real value = Select(good, size, 0.F);
    clean.color[c] =
        given.hdr ? CopySign(Min(Sqrt(value * given.gain), kLargestEncoded), raw.color[c]) : Min(value, 1.F);
    peak = Max(peak, value);
    all_good = Both(all_good, good);
  }
  clean.peak = given.hdr ? peak : Real(0.F);

  const Real x = raw.motion_x * given.motion_scale_x + given.motion_offset_x;
  const Real y = raw.motion_y * given.motion_scale_y + given.motion_offset_y;
  const Truth moves = Both(IsFinite(x), IsFinite(y));
  clean.motion_x = Select(moves, Clamp(x, -kLargestMotion, kLargestMotion), 0.F);
  clean.motion_y = Select(moves, Clamp(y, -kLargestMotion, kLargestMotion), 0.F);
  clean.good = Both(all_good, moves);
  return clean;
}
