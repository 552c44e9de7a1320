// Blends this frame's samples with the warped history, as the network's controls say.
#if defined(D4R_CPU_RESOLVE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_RESOLVE_INL_H_
#undef D4R_CPU_RESOLVE_INL_H_
#else
#define D4R_CPU_RESOLVE_INL_H_
#endif

#include "kernels/backends/cpu/quad-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// Where each kind of control starts.
enum Control {
  kNarrowX,
  kNarrowY,
  kShear,
  kFreshWeight,
  kBoxing,
  kKeep,                   // one for each pixel
  kDetail = kKeep + 4,     // likewise
  kRemember = kDetail + 4  // three
};
static_assert(kRemember + 3 == kQuadControls);

// NaN gives the lower bound.
inline void BoundControls(Row* controls) {
  const Vec lowest = Splat(-kLargestControl);
  for (int c = 0; c < kQuadControls; ++c) {
    for (int item = 0; item < kBatch; item += kLanes) {
      const Vec value = Get(controls[c], item);
      Put(controls[c], item, hn::IfThenElse(value > lowest, hn::Min(value, Splat(kLargestControl)), lowest));
    }
  }
}

// The logistic function, in base 2, of 4 control + offset.
HWY_INLINE Vec Gate(Vec control, float offset) {
  return Splat(1) / (Splat(1) + Exp2(Polynomial(control, -offset, -4.F)));
}

// A sheared Gaussian over the taps.
struct SampleFilter {
  Vec narrow_x, narrow_y, shear;
};

struct FilteredSamples {
  Vec color[3];
  Vec mass;
};

HWY_INLINE FilteredSamples FilterSamples(const Neighborhood& near, const Sampling& sampling,
                                         const SampleFilter& filter, int pixel, int item) {
  FilteredSamples sum = {{Splat(0), Splat(0), Splat(0)}, Splat(0)};
  D4R_UNROLL
  for (int j = 0; j < 3; ++j) {
    const Vec offset_y = TapOffset(Get(near.phase_y, item), sampling.scale_y, pixel / 2, j);
    const Vec v = filter.narrow_y * offset_y;
    const Vec row_exponent = hn::Neg(v * v);
    const Vec lean = filter.shear * offset_y;
    D4R_UNROLL
    for (int i = 0; i < 3; ++i) {
      const Vec u = hn::MulAdd(filter.narrow_x,
                               TapOffset(Get(near.phase_x, item), sampling.scale_x, pixel % 2, i), lean);
      const Vec weight = Exp2(hn::NegMulAdd(u, u, row_exponent));
      sum.mass += weight;
      D4R_UNROLL
      for (int c = 0; c < 3; ++c)
        sum.color[c] = hn::MulAdd(weight, Get(near.taps[3 * j + i][c], item), sum.color[c]);
    }
  }
  const Vec scale = Splat(1) / sum.mass;
  D4R_UNROLL
  for (Vec& channel : sum.color) channel *= scale;
  return sum;
}

// Turns the warped `history` into the new one.
inline void Resolve(const Neighborhood& near, const Sampling& sampling, const Row* controls,
                    QuadHistory& history) {
  for (int item = 0; item < kBatch; item += kLanes) {
    const SampleFilter filter = {Exp2(Bound(Get(controls[kNarrowX], item) + Splat(1), -1.5F, 3)),
                                 Exp2(Bound(Get(controls[kNarrowY], item) + Splat(1), -1.5F, 3)),
                                 Splat(2) * Get(controls[kShear], item)};
    const Vec fresh_weight = Exp2(Get(controls[kFreshWeight], item));
    const Vec boxing = Gate(Get(controls[kBoxing], item), -2);
    for (int p = 0; p < 4; ++p) {
      Row* const pixel = history.pixels[p];
      const FilteredSamples current = FilterSamples(near, sampling, filter, p, item);
      const Vec kept = Get(pixel[3], item) * Gate(Get(controls[kKeep + p], item), 2);
      const Vec total = hn::MulAdd(current.mass, fresh_weight, Splat(0x1p-10F)) + kept;
      const Vec old_share = kept / total;
      const Vec detail = Splat(0.25F) * Get(controls[kDetail + p], item);
      D4R_UNROLL
      for (int c = 0; c < 3; ++c) {
        const Vec low = Get(near.low[c], item);
        const Vec high = Get(near.high[c], item);
        const Vec old = hn::Min(Get(pixel[c], item), Polynomial(high, 2, 2.F));
        const Vec blend = Mix(current.color[c], Mix(old, Bound(old, low, high), boxing), old_share);
        const Vec sharpened = hn::MulAdd(detail, hn::Min(high - low, blend + Splat(0.125F)), blend);
        Put(pixel[c], item, Bound(sharpened, 0, kLargestEncoded));
      }
      Put(pixel[3], item, hn::Min(total, Splat(kLargestHistoryWeight)));
    }
    for (int c = 0; c < 3; ++c) Put(history.memory[c], item, Squash(Get(controls[kRemember + c], item)));
    Put(history.memory[3], item, Get(near.high[3], item));
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
