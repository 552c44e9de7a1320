// ExposureOp, the same code on every back end. It reads a grid of pixels, in two rounds of sums.
#pragma once

#include "kernels/ops/temporal_rules.h"

namespace d4r {

#define D4R_RULE D4R_INLINE
#include "kernels/ops/math/scalar/exposure-inl.h"
#undef D4R_RULE

// 0 if there is none.
D4R_INLINE float StatedExposure(const ExposureOp& op, bool& repaired) {
  const float stated =
      op.exposure_image.format == PixelFormat::kNone ? op.exposure : LoadPixel(op.exposure_image, 0, 0).x;
  return Repair(stated * op.exposure_scale, repaired);
}

D4R_INLINE GridTally TallyPlace(const ExposureOp& op, int place, float stated) {
  const int x = PixelOfGrid(place % kExposureGridSide, op.render.width);
  const int y = PixelOfGrid(place / kExposureGridSide, op.render.height);
  const Float4 pixel = LinearPixel(op.encoding, LoadPixel(op.color, x, y));
  return TallyOf(op, pixel, op.depth.format == PixelFormat::kNone ? 0 : LoadPixel(op.depth, x, y).x, stated);
}

D4R_INLINE FrameState ChooseExposure(const ExposureOp& op, const GridTally& all, const GridLevel& level) {
  const FrameState before = op.reset != 0 ? FrameState{} : *At<const FrameState>(op.state);
  bool repaired = false;
  const float stated = op.hdr != 0 ? StatedExposure(op, repaired) : 0;
  return NextState(op, before, stated, repaired, all, level);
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
