// ExposureOp, the same code on every back end. It reads a grid of pixels, in two rounds of sums.
#pragma once

#include "kernels/ops/temporal_rules.h"

namespace d4r {

inline constexpr int kExposureGridSide = 32;
inline constexpr int kExposureGridPlaces = kExposureGridSide * kExposureGridSide;

// A stated exposure is believed unless it makes all the frame darker than the first of these, or most of it
// brighter than the second. They are 32 times from the grey that a measured exposure aims at.
inline constexpr float kExposedBlack = 0.25F / 32;
inline constexpr float kExposedWhite = 0.25F * 32;
inline constexpr float kExposedLight = 4096;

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

D4R_INLINE GridTally Join(const GridTally& a, const GridTally& b) {
  return {Max(a.peak, b.peak),       a.roots + b.roots,         a.lit + b.lit,
          a.not_white + b.not_white, a.distances + b.distances, a.fractions + b.fractions};
}
D4R_INLINE GridLevel Join(const GridLevel& a, const GridLevel& b) {
  return {a.sum + b.sum, a.squares + b.squares};
}

// 0 if there is none.
D4R_INLINE float StatedExposure(const ExposureOp& op, bool& repaired) {
  const float stated =
      op.exposure_image.format == PixelFormat::kNone ? op.exposure : LoadPixel(op.exposure_image, 0, 0).x;
  return Repair(stated * op.exposure_scale, repaired);
}

D4R_INLINE GridTally TallyPlace(const ExposureOp& op, int place, float stated) {
  const int x = (2 * (place % kExposureGridSide) + 1) * op.render.width / (2 * kExposureGridSide);
  const int y = (2 * (place / kExposureGridSide) + 1) * op.render.height / (2 * kExposureGridSide);
  const Float4 pixel = LinearPixel(op.encoding, LoadPixel(op.color, x, y));
  const float depth = op.depth.format == PixelFormat::kNone ? 0 : LoadPixel(op.depth, x, y).x;
  bool ignored = false;
  constexpr float kRubbish = 1e12F;  // no light is this bright, and one such place would outweigh all others
  const float luma = Luma(pixel) < kRubbish ? Repair(Luma(pixel), ignored) : 0;
  const auto magnitude = [&](float value) { return Repair(Abs(value), ignored); };
  const auto count = [](bool holds) { return holds ? 1.F : 0.F; };
  // Inverted depth may be above 1: it is then a multiple of 1 / distance already.
  constexpr float kBeyond = 1.0625F;
  const bool distance = IsFinite(depth) && (op.depth_inverted != 0 ? -depth : Abs(depth)) > kBeyond;
  return {Max(magnitude(pixel.x), Max(magnitude(pixel.y), magnitude(pixel.z))),
          Sqrt(Sqrt(luma)),
          count(luma > 0),
          count(luma > 0 && luma * stated <= kExposedWhite * op.pre_exposure),
          count(distance),
          count(!distance && magnitude(depth) > 0)};
}

// Capped at a multiple of the mean, black places aside, so that a few sparks cannot move the level.
D4R_INLINE GridLevel LevelOfPlace(const GridTally& own, const GridTally& all) {
  const float capped = Min(own.roots, 3 * all.roots / Max(all.lit, 1.F));
  return {capped, capped * capped};
}

// A few bad values do not start it, and a view of near things with one far one does not end it.
D4R_INLINE bool IsDistance(const GridTally& all, const FrameState& before) {
  return all.distances > (before.depth_is_distance != 0 ? 0 : all.fractions / 16);
}

// A light that only some frames' samples hit is remembered in between.
D4R_INLINE float PeakOf(const ExposureOp& op, const GridTally& all, const FrameState& before) {
  constexpr float kFade = 0.95F;
  if (op.reset != 0) return all.peak;
  const float remembered = before.peak * (before.gain / before.exposure) * op.pre_exposure;
  return Max(all.peak, kFade * Min(remembered, kLargestHalf));
}

D4R_INLINE FrameState ChooseExposure(const ExposureOp& op, const GridTally& all, const GridLevel& level) {
  const FrameState before = op.reset != 0 ? FrameState{} : *At<const FrameState>(op.state);
  const uint32_t distance = IsDistance(all, before) ? 1 : 0;
  if (op.hdr == 0) return {1, 1, 1, 0, 0, distance};

  float wanted = op.reset != 0 ? 1 : before.exposure;
  if (level.squares > 0) {
    const float root = level.squares / level.sum;  // a mean that large dark areas barely move
    wanted = 0.25F * op.pre_exposure / (root * root * root * root);
  }

  bool repaired = false;
  const float stated = StatedExposure(op, repaired);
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
  constexpr float kSafeGain = 16;
  const float room = believed ? kLargestEncoded * kLargestEncoded / 4 : kExposedLight;
  if (peak > 0) wanted = Min(wanted, Max(room / peak, kSafeGain) * op.pre_exposure);
  wanted = Clamp(wanted, 1e-15F, 1e15F);

  constexpr float kDeadBand = 1.3F;  // smaller changes would only round the history again
  const float previous = before.exposure;
  const float exposure = wanted < previous * kDeadBand && wanted * kDeadBand > previous ? previous : wanted;
  const float history_scale = op.reset != 0 || exposure == previous ? 1 : Sqrt(exposure / previous);
  return {exposure,
          Clamp(exposure / op.pre_exposure, 1e-30F, 1e30F),
          Min(history_scale, kLargestEncoded),
          repaired ? 1U : 0U,
          peak,
          distance};
}

// The whole op, in one thread of the host.
inline void MeasureExposure(const ExposureOp& op) {
  bool ignored = false;
  const float stated = StatedExposure(op, ignored);
  GridTally places[kExposureGridPlaces];
  GridTally all = {};
  for (int place = 0; GridTally& own : places) {
    own = TallyPlace(op, place++, stated);
    all = Join(all, own);
  }
  GridLevel level = {};
  for (const GridTally& own : places) level = Join(level, LevelOfPlace(own, all));
  *At<FrameState>(op.state) = ChooseExposure(op, all, level);
}

}  // namespace d4r
