// How scalar code reads and writes the planes of the temporal stages, the same on every back end.
#pragma once

#include "kernels/base/encodings.h"
#include "kernels/ops/one_pass_op.h"
#include "kernels/ops/pixel_formats.h"
#include "kernels/ops/plain_math.h"

namespace d4r {

static_assert(sizeof(QuadFeatures) == kQuadFeatures * sizeof(float));
static_assert(sizeof(QuadControls) == kQuadControls * sizeof(float));
static_assert(sizeof(ColorControls) == kColorControls * sizeof(float));

template <int kCount>
using HalfWords = pixel_detail::Words<uint16_t, kCount>;

// One of a plane of vectors.
struct alignas(8) Motion {
  float x, y;
};

// A place outside repeats the nearest one inside.
D4R_INLINE uint32_t NearestIndex(Extent size, int x, int y) {
  return Clamp(y, 0, size.height - 1) * size.width + Clamp(x, 0, size.width - 1);
}

D4R_INLINE Float4 LoadTexel(DeviceAddress plane, uint32_t index) {
  const HalfWords<4> halves = At<const HalfWords<4>>(plane)[index];
  return {HalfToFloat(halves.word[0]), HalfToFloat(halves.word[1]), HalfToFloat(halves.word[2]),
          HalfToFloat(halves.word[3])};
}

D4R_INLINE void StoreTexel(DeviceAddress plane, uint32_t index, Float4 texel) {
  At<HalfWords<4>>(plane)[index] = {
      {FloatToHalf(texel.x), FloatToHalf(texel.y), FloatToHalf(texel.z), FloatToHalf(texel.w)}};
}

D4R_INLINE Taps ReadTaps(DeviceAddress samples, const Sampling& sampling, int quad_x, int quad_y) {
  Taps taps = {FindNearestSample(quad_x, sampling.scale_x, sampling.jitter_x),
               FindNearestSample(quad_y, sampling.scale_y, sampling.jitter_y),
               {}};
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
    taps.at[tap] = LoadTexel(
        samples, NearestIndex(sampling.render, taps.x.index + tap % 3 - 1, taps.y.index + tap / 3 - 1));
  }
  return taps;
}

D4R_INLINE Motion ReadMotion(DeviceAddress vectors, Extent render, const Taps& taps) {
  const TapStep step = LeadingTap(taps);
  return At<const Motion>(vectors)[NearestIndex(render, taps.x.index + step.x, taps.y.index + step.y)];
}

// Zero, unless the value is finite and not negative.
D4R_INLINE float Repair(float value, bool& repaired) {
  const bool good = IsAmount(value);
  repaired |= !good;
  return good ? value : 0;
}

// The pixel of a motion image of `motion_size` that holds the centre of render pixel `index`.
D4R_INLINE int MotionIndex(int index, int render_size, int motion_size) {
  return motion_size == render_size ? index : (2 * index + 1) * motion_size / (2 * render_size);
}

D4R_INLINE PixelConventions ConventionsOf(const IngestOp& op) {
  const FrameState* state = At<const FrameState>(op.state);
  return {state->gain,        op.motion_scale_x, op.motion_scale_y,      op.motion_offset_x,
          op.motion_offset_y, op.hdr != 0,       op.depth_inverted != 0, state->depth_is_distance != 0};
}

// Any number of threads may do this at once. The bits of floats that are not negative are in their order.
D4R_INLINE void RaisePeak(DeviceAddress state, float peak) {
  const DeviceAddress field = state + __builtin_offsetof(FrameState, peak);
  const auto bits = BitCast<uint32_t>(peak);
#if defined(__CUDA_ARCH__)
  atomicMax(At<uint32_t>(field), bits);
#elif defined(__GFX12__)
  // Spelled out, because the builtin becomes loops: over the lanes, and of attempts.
  asm volatile("global_atomic_max_u32 %0, %1, off scope:SCOPE_DEV" ::"v"(field), "v"(bits) : "memory");
#elif defined(__AMDGCN__)
  asm volatile("global_atomic_max_u32 %0, %1, off" ::"v"(field), "v"(bits) : "memory");
#else
  uint32_t known = __atomic_load_n(At<uint32_t>(field), __ATOMIC_RELAXED);
  while (known < bits && !__atomic_compare_exchange_n(At<uint32_t>(field), &known, bits, false,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

// Of all threads that call it in one frame, the first counts the frame.
D4R_INLINE void CountRepair(DeviceAddress state, DeviceAddress repaired_frames) {
  uint32_t* repaired = &At<FrameState>(state)->repaired;
#if defined(__CUDA_ARCH__)
  const uint32_t before = atomicExch(repaired, kRepairCounted);
#else
  const uint32_t before = __atomic_exchange_n(repaired, kRepairCounted, __ATOMIC_RELAXED);
#endif
  if (before == kRepairCounted) return;
  volatile uint32_t* count = At<uint32_t>(repaired_frames);
  *count = *count + 1;
}

// Takes a transfer function off. Bad values stay bad, for Ingest to repair and count.
D4R_INLINE Float4 LinearPixel(Encoding encoding, Float4 pixel) {
  if (encoding == Encoding::kNone) return pixel;
  const auto decode = [&](float value) {
    // No encoding has a negative value, though linear colour may.
    return IsAmount(value) ? Min(ToLinear(encoding, value), kLargestHalf) : __builtin_nanf("");
  };
  return {decode(pixel.x), decode(pixel.y), decode(pixel.z), pixel.w};
}

D4R_INLINE RawPixel MakeRawPixel(Float4 color, Float4 depth, Float4 motion) {
  return {{color.x, color.y, color.z}, depth.x, motion.x, motion.y};
}

D4R_INLINE RawPixel ReadPixel(const IngestOp& op, int x, int y) {
  const Float4 motion = LoadPixel(op.motion, MotionIndex(x, op.render.width, op.motion_size.width),
                                  MotionIndex(y, op.render.height, op.motion_size.height));
  return MakeRawPixel(LoadPixel(op.color, x, y), LoadPixel(op.depth, x, y), motion);
}

}  // namespace d4r
