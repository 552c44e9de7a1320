// The constants and per-pixel rules of the temporal stages that are the same code on every back end.
// engines/training/temporal.py states them again in PyTorch, and a test holds the two together.
#pragma once

#include "kernels/ops/pixel_formats.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r {

// Low enough for a filter's sums to fit a half.
inline constexpr float kLargestEncoded = 4096;
inline constexpr float kLargestMotion = 16384;
// What K gathers in a few hundred still frames. Without a bound, new samples count for less and less while
// the predicted detail keeps adding up, and a still picture drifts.
inline constexpr float kLargestHistoryWeight = 4;
// Bounding what the network asks for keeps the picture finite whatever the weights do.
inline constexpr float kLargestControl = 4;
inline constexpr int kExposureGridSide = 32;
inline constexpr int kHistoryTaps = 6;

D4R_INLINE float Luma(float r, float g, float b) { return 0.25F * (r + b) + 0.5F * g; }

// Zero, unless the value is finite and not negative.
D4R_INLINE float Repair(float value, bool& repaired) {
  const bool good = value >= 0 && IsFinite(value);
  repaired |= !good;
  return good ? value : 0;
}

// The fourth root of the luma at one place of the exposure grid.
D4R_INLINE float ExposureSample(const ExposureOp& op, int place) {
  const int x = (2 * (place % kExposureGridSide) + 1) * op.render.width / (2 * kExposureGridSide);
  const int y = (2 * (place / kExposureGridSide) + 1) * op.render.height / (2 * kExposureGridSide);
  const Float4 pixel = LoadPixel(op.color, x, y);
  bool ignored = false;
  return Sqrt(Sqrt(Repair(Luma(pixel.x, pixel.y, pixel.z), ignored)));
}

// Samples are capped at this multiple of their mean, black ones aside, so a few sparks cannot move the level.
inline constexpr float kExposureSampleCap = 3;

// `sum` and `squares` are over the capped samples. Their quotient is a mean that large dark areas barely
// move.
D4R_INLINE FrameState ChooseExposure(const ExposureOp& op, float sum, float squares) {
  if (op.hdr == 0) return {1, 1, 1, 0};
  constexpr float kKey = 0.25F;
  constexpr float kTrusted = 32;     // how far the game's exposure may be from the measured one
  constexpr float kDeadBand = 1.3F;  // smaller changes would only round the history again
  const float previous = op.reset != 0 ? 0 : At<const FrameState>(op.state)->exposure;
  const float stated =
      op.exposure_image.format == PixelFormat::kNone ? op.exposure : LoadPixel(op.exposure_image, 0, 0).x;
  bool repaired = false;
  const float given = Repair(stated * op.exposure_scale, repaired);

  float wanted = op.reset != 0 ? 1 : previous;
  if (squares > 0) {
    const float level = squares / sum;
    wanted = kKey * op.pre_exposure / (level * level * level * level);
  }
  if (given > wanted / kTrusted && given < wanted * kTrusted) wanted = given;
  wanted = Clamp(wanted, 1e-15F, 1e15F);
  const float exposure = wanted < previous * kDeadBand && wanted * kDeadBand > previous ? previous : wanted;
  const float history_scale = op.reset != 0 || exposure == previous ? 1 : Sqrt(exposure / previous);
  return {exposure, Clamp(exposure / op.pre_exposure, 1e-30F, 1e30F), Min(history_scale, kLargestEncoded),
          repaired ? 1U : 0U};
}

D4R_INLINE float Encode(float value, float gain, bool hdr) {
  return hdr ? Min(Sqrt(value * gain), kLargestEncoded) : Min(value, 1.F);
}

// The pixel of a motion image of `motion_size` that holds the centre of render pixel `index`.
D4R_INLINE int MotionIndex(int index, int render_size, int motion_size) {
  return motion_size == render_size ? index : (2 * index + 1) * motion_size / (2 * render_size);
}

struct IngestedPixel {
  Float4 sample;
  float motion_x, motion_y;
  bool repaired;
};

D4R_INLINE IngestedPixel Ingest(const IngestOp& op, float gain, Float4 color, float depth, float motion_x,
                                float motion_y) {
  bool repaired = false;
  const bool hdr = op.hdr != 0;
  const float nearness = Repair(op.depth_inverted != 0 ? depth : 1 - depth, repaired);
  const Float4 sample = {Encode(Repair(color.x, repaired), gain, hdr),
                         Encode(Repair(color.y, repaired), gain, hdr),
                         Encode(Repair(color.z, repaired), gain, hdr), Min(Sqrt(nearness), kLargestEncoded)};
  const float x = motion_x * op.motion_scale_x + op.motion_offset_x;
  const float y = motion_y * op.motion_scale_y + op.motion_offset_y;
  if (!IsFinite(x) || !IsFinite(y)) return {sample, 0, 0, true};
  return {sample, Clamp(x, -kLargestMotion, kLargestMotion), Clamp(y, -kLargestMotion, kLargestMotion),
          repaired};
}

D4R_INLINE IngestedPixel IngestPixel(const IngestOp& op, float gain, int x, int y) {
  const Float4 motion = LoadPixel(op.motion, MotionIndex(x, op.render.width, op.motion_size.width),
                                  MotionIndex(y, op.render.height, op.motion_size.height));
  return Ingest(op, gain, LoadPixel(op.color, x, y), LoadPixel(op.depth, x, y).x, motion.x, motion.y);
}

// Along one axis, the sample nearest to a quad's centre. It may lie just outside the render.
struct NearestSample {
  int index;
  float phase;  // from the centre to the sample, in render pixels: -0.5 to 0.5
};

D4R_INLINE NearestSample FindNearestSample(int quad, float scale, float jitter) {
  const float position = Fma(static_cast<float>(2 * quad + 1), scale, jitter);
  const float index = Floor(position);
  return {static_cast<int>(index), index + 0.5F - position};
}

// A quad moves as the one of its 3x3 samples that is nearest in depth, so that an edge moves with the object
// in front. But distance from the quad's centre is a handicap: else a slope would always lend its lower
// neighbour's motion, and a wire would drag a wide band of background along. At one render pixel it is as
// much as being 14% further away.
//
// A sample's claim is the bits of its depth, which are a logarithm, plus this for its column and for its row
// (0 to 2). The largest wins, and its lowest four bits are its column and row.
inline constexpr int kHandicapShift = 13;  // a half has no bits below
inline constexpr float kHandicap = 100;
D4R_INLINE int ClaimOfTap(float phase, int tap, int place_shift) {
  const float distance = phase + static_cast<float>(tap - 1);
  return (tap << place_shift) - (static_cast<int>(distance * distance * kHandicap) << kHandicapShift);
}

// The history filter, for taps -2 to 3 at fraction f, is the linear one plus f (1 - f) (even + odd (2 f -
// 1)). These are a least-squares fit to an ideal shift up to 0.6 of the Nyquist rate, exact on ramps. History
// is resampled every frame, so the blur of a 4-tap cubic would pile up.
D4R_INLINE void HistoryFilter(float fraction, float (&weight)[kHistoryTaps]) {
  const float bulge = fraction * (1 - fraction);
  const float lean = 2 * fraction - 1;
  weight[0] = bulge * (0.104F - 0.018F * lean);
  weight[1] = bulge * (-0.524F + 0.164F * lean);
  weight[2] = bulge * (0.42F - 0.402F * lean) + 1 - fraction;
  weight[3] = bulge * (0.42F + 0.402F * lean) + fraction;
  weight[4] = bulge * (-0.524F - 0.164F * lean);
  weight[5] = bulge * (0.104F + 0.018F * lean);
}

}  // namespace d4r
