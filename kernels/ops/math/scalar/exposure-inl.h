// How ExposureOp chooses, from a grid of pixels and two rounds of sums. See ../constants.h.

const int kExposureGridSide = 32;
const int kExposureGridPlaces = kExposureGridSide * kExposureGridSide;

// A stated exposure is believed unless it makes all the frame darker than the first of these, or most of it
// brighter than the second. They are 32 times from the grey that a measured exposure aims at.
const float kExposedBlack = 0.25F / 32;
const float kExposedWhite = 0.25F * 32;
const float kExposedLight = 4096;

// Of one place of the grid, or of all: the peak is the largest, and the rest are sums.
struct GridTally {
  float peak;       // of any channel's magnitude
  float roots;      // the fourth root of the luma
  float lit;        // not black
  float not_white;  // lit, and below kExposedWhite at the stated exposure
  float distances;  // depth that no depth buffer holds
  float fractions;  // depth that one might, other than 0
};

// The second round.
struct GridLevel {
  float sum, squares;
};

D4R_RULE GridTally Join(D4R_IN(GridTally) a, D4R_IN(GridTally) b) {
  const GridTally both = {Max(a.peak, b.peak),       a.roots + b.roots,         a.lit + b.lit,
                          a.not_white + b.not_white, a.distances + b.distances, a.fractions + b.fractions};
  return both;
}
D4R_RULE GridLevel Join(D4R_IN(GridLevel) a, D4R_IN(GridLevel) b) {
  const GridLevel both = {a.sum + b.sum, a.squares + b.squares};
  return both;
}

// Along one axis of an image.
D4R_RULE int PixelOfGrid(int place, int size) { return (2 * place + 1) * size / (2 * kExposureGridSide); }

D4R_RULE float AmountOrZero(float value) { return IsAmount(value) ? value : 0; }
D4R_RULE float OneIf(bool holds) { return holds ? 1.F : 0.F; }

// `pixel` is linear.
D4R_RULE GridTally TallyOf(D4R_IN(ExposureOp) op, Float4 pixel, float depth, float stated) {
  const float kRubbish = 1e12F;  // no light is this bright, and one such place would outweigh all others
  const float luma = Luma(pixel) < kRubbish ? AmountOrZero(Luma(pixel)) : 0;
  // Inverted depth may be above 1: it is then a multiple of 1 / distance already.
  const float kBeyond = 1.0625F;
  const bool distance = IsFinite(depth) && (op.depth_inverted != 0 ? -depth : Abs(depth)) > kBeyond;
  const GridTally tally = {
      Max(AmountOrZero(Abs(pixel.x)), Max(AmountOrZero(Abs(pixel.y)), AmountOrZero(Abs(pixel.z)))),
      Sqrt(Sqrt(luma)),
      OneIf(luma > 0),
      OneIf(luma > 0 && luma * stated <= kExposedWhite * op.pre_exposure),
      OneIf(distance),
      OneIf(!distance && AmountOrZero(Abs(depth)) > 0)};
  return tally;
}

// Capped at a multiple of the mean, black places aside, so that a few sparks cannot move the level.
D4R_RULE GridLevel LevelOfPlace(D4R_IN(GridTally) own, D4R_IN(GridTally) all) {
  const float capped = Min(own.roots, 3 * all.roots / Max(all.lit, 1.F));
  const GridLevel level = {capped, capped * capped};
  return level;
}

// A few bad values do not start it, and a view of near things with one far one does not end it.
D4R_RULE bool IsDistance(D4R_IN(GridTally) all, D4R_IN(FrameState) before) {
  return all.distances > (before.depth_is_distance != 0 ? 0 : all.fractions / 16);
}

// A light that only some frames' samples hit is remembered in between.
D4R_RULE float PeakOf(D4R_IN(ExposureOp) op, D4R_IN(GridTally) all, D4R_IN(FrameState) before) {
  const float kFade = 0.95F;
  if (op.reset != 0) return all.peak;
  const float remembered = before.peak * (before.gain / before.exposure) * op.pre_exposure;
  return Max(all.peak, kFade * Min(remembered, kLargestHalf));
}

// `before` is all zeros on a reset. `stated` is the game's exposure or 0, and `repaired` says that it was
// bad.
D4R_RULE FrameState NextState(D4R_IN(ExposureOp) op, D4R_IN(FrameState) before, float stated, bool repaired,
                              D4R_IN(GridTally) all, D4R_IN(GridLevel) level) {
  const uint32_t distance = IsDistance(all, before) ? 1 : 0;
  const FrameState unexposed = {1, 1, 1, 0, 0, distance};
  if (op.hdr == 0) return unexposed;

  float wanted = op.reset != 0 ? 1 : before.exposure;
  if (level.squares > 0) {
    const float root = level.squares / level.sum;  // a mean that large dark areas barely move
    wanted = 0.25F * op.pre_exposure / (root * root * root * root);
  }

  const float peak = PeakOf(op, all, before);
  const bool believed = stated * peak > kExposedBlack * op.pre_exposure && 4 * all.not_white >= all.lit;
  if (believed) {
    wanted = stated;
  } else if (stated > 0) {
    // The frame may truly be black. Then this leaves room for a light that comes on.
    wanted = Min(wanted, kExposedLight * Max(stated, op.pre_exposure));
  }
  // The lights of a dark frame are its picture, so a measured exposure yields to them, and a stated one
  // before they are clipped. At this gain every half fits, so rubbish cannot darken a frame further.
  const float kSafeGain = 16;
  const float room = believed ? kLargestEncoded * kLargestEncoded / 4 : kExposedLight;
  if (peak > 0) wanted = Min(wanted, Max(room / peak, kSafeGain) * op.pre_exposure);
  wanted = Clamp(wanted, 1e-15F, 1e15F);

  const float kDeadBand = 1.3F;  // smaller changes would only round the history again
  const float previous = before.exposure;
  const float exposure = wanted < previous * kDeadBand && wanted * kDeadBand > previous ? previous : wanted;
  const float history_scale = op.reset != 0 || exposure == previous ? 1 : Sqrt(exposure / previous);
  const FrameState state = {exposure,
                            Clamp(exposure / op.pre_exposure, 1e-30F, 1e30F),
                            Min(history_scale, kLargestEncoded),
                            repaired ? 1U : 0U,
                            peak,
                            distance};
  return state;
}
