// Blends a quad's samples with its warped history, as a network's controls say. Part of quad-inl.h.

// In the order of the network's outputs. None is beyond kLargestControl.
struct QuadControls {
  Real narrow_x, narrow_y, shear;  // of a Gaussian over the samples
  Real trust;                      // in the samples
  Real boxing;                     // pulls the history into their range
  Real keep[4];                    // of each pixel's history
  Real detail[4];                  // added to each pixel, as a multiple of the local contrast
  Real remember[3];
};

// Engine Q's. The detail of `quad` is green's alone.
struct ColorControls {
  QuadControls quad;
  Real red_detail[4], blue_detail[4];
};

struct WeightedColor {
  Real color[3];  // encoded
  Real weight;
};

struct QuadColors {
  WeightedColor pixels[4];
};

D4R_RULE Real Sigmoid2(Real x) { return Reciprocal(1.F + Exp2(-x)); }

// Each pixel's colour is a sum, not yet divided by its weight.
D4R_RULE QuadColors FilterSamples(D4R_IN(Taps) taps, D4R_IN(QuadControls) control) {
  const Real narrow_x = Exp2(Clamp(control.narrow_x + 1.F, -1.5F, 3.F));
  const Real narrow_y = Exp2(Clamp(control.narrow_y + 1.F, -1.5F, 3.F));
  const Real shear = 2.F * control.shear;
  QuadColors sums;
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
    const int step_x = tap % 3 - 1;
    const int step_y = tap / 3 - 1;
    const Real color[3] = {Channel(taps.at[tap], 0), Channel(taps.at[tap], 1), Channel(taps.at[tap], 2)};
    D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
      const Real dy = OffsetFrom(taps.y, p / 2) + float(step_y);
      const Real u = MulAdd(narrow_x, OffsetFrom(taps.x, p % 2) + float(step_x), shear * dy);
      const Real v = narrow_y * dy;
      // nvcc would spend an instruction on negating the sum.
      const Real weight = Exp2(MulAdd(-u, u, -v * v));
      D4R_UNROLL_RULE for (int c = 0; c < 3; ++c) {
        sums.pixels[p].color[c] = tap == 0 ? weight * color[c] : sums.pixels[p].color[c] + weight * color[c];
      }
      sums.pixels[p].weight = tap == 0 ? weight : sums.pixels[p].weight + weight;
    }
  }
  return sums;
}

// The picture, with the weight of the samples that each pixel has gathered so far.
D4R_RULE QuadColors ResolveColors(D4R_IN(Neighborhood) near, D4R_IN(QuadHistory) warped,
                                  D4R_IN(ColorControls) controls) {
  const QuadControls control = controls.quad;
  const QuadColors sums = FilterSamples(near.taps, control);
  const Real trust = Exp2(control.trust);
  const Real boxing = Sigmoid2(4.F * control.boxing - 2.F);
  // The features cannot tell bright from blinding, so this bound ends the ghost of a flash.
  const Texel ceiling = AddScaled(Fill(2.F), Magnitude(near.high), 2.F);
  // Colour is negative only where its samples are.
  const Texel least = Lower(near.low, Fill(0.F));
  const Texel range = near.high - near.low;
  QuadColors result;
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    Texel old = Lower(warped.pixels[p], ceiling);
    old = AddScaled(old, Lower(Higher(old, near.low), near.high) - old, boxing);
    const Real fresh = sums.pixels[p].weight * trust + 1.F / 1024.F;
    const Real kept = Channel(warped.pixels[p], 3) * Sigmoid2(4.F * control.keep[p] + 2.F);
    const Real old_share = kept * Reciprocal(fresh + kept);
    const Real new_share = (1.F - old_share) * Reciprocal(sums.pixels[p].weight);
    D4R_UNROLL_RULE for (int c = 0; c < 3; ++c) {
      const Real blend = sums.pixels[p].color[c] * new_share + Channel(old, c) * old_share;
      const Real step = Min(0.25F * Channel(range, c), 0.25F * Abs(blend) + 0.03125F);
      const Real detail = c == 0   ? controls.red_detail[p]
                          : c == 1 ? control.detail[p]
                                   : controls.blue_detail[p];
      result.pixels[p].color[c] = Clamp(blend + detail * step, Channel(least, c), kLargestEncoded);
    }
    result.pixels[p].weight = Min(fresh + kept, kLargestHistoryWeight);
  }
  return result;
}

D4R_RULE QuadColors ResolveQuad(D4R_IN(Neighborhood) near, D4R_IN(QuadHistory) warped,
                                D4R_IN(QuadControls) control) {
  ColorControls alike;
  alike.quad = control;
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    alike.red_detail[p] = control.detail[p];
    alike.blue_detail[p] = control.detail[p];
  }
  return ResolveColors(near, warped, alike);
}

// Replaces all but the share `kept` of the history with this frame's samples. A smaller weight alone would
// not do: the network may trust a new sample a hundred times less than the old.
D4R_RULE QuadHistory Forget(D4R_IN(Taps) taps, D4R_IN(QuadHistory) warped, Real kept) {
  Real channels[3][9];
  D4R_UNROLL_RULE for (int i = 0; i < 27; ++i) channels[i / 9][i % 9] = Channel(taps.at[i % 9], i / 9);
  QuadHistory result;
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    const Texel fresh = MakeTexel(Bilinear(channels[0], taps, p), Bilinear(channels[1], taps, p),
                                  Bilinear(channels[2], taps, p), 0.F);
    result.pixels[p] = AddScaled(AddScaled(Fill(0.F), fresh, 1.F - kept), warped.pixels[p], kept);
  }
  result.memory = AddScaled(Fill(0.F), warped.memory, kept);
  return result;
}

D4R_RULE QuadHistory NewHistory(D4R_IN(QuadColors) resolved, D4R_IN(Neighborhood) near,
                                D4R_IN(QuadControls) control) {
  QuadHistory history;
  D4R_UNROLL_RULE for (int p = 0; p < 4; ++p) {
    const WeightedColor pixel = resolved.pixels[p];
    history.pixels[p] = MakeTexel(pixel.color[0], pixel.color[1], pixel.color[2], pixel.weight);
  }
  history.memory = MakeTexel(Squash(control.remember[0]), Squash(control.remember[1]),
                             Squash(control.remember[2]), DepthOf(near));
  return history;
}

// From encoded colour to the game's.
D4R_RULE Real Decode(Real encoded, Real inverse_gain, bool hdr) {
  return hdr ? encoded * Abs(encoded) * inverse_gain : Min(encoded, 1.F);
}
