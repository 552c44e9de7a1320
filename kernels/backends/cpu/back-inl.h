// BackOp for one batch of tokens.
#if defined(D4R_CPU_BACK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_BACK_INL_H_
#undef D4R_CPU_BACK_INL_H_
#else
#define D4R_CPU_BACK_INL_H_
#endif

#include <cstddef>

#include "kernels/backends/cpu/output-inl.h"
#include "kernels/backends/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

// NaN gives the lower bound.
inline void BoundControls(Row* controls, int count) {
  const Vec lowest = Splat(-kLargestControl);
  for (int c = 0; c < count; ++c) {
    for (int item = 0; item < kBatch; item += kLanes) {
      const Vec value = Get(controls[c], item);
      Put(controls[c], item, hn::IfThenElse(value > lowest, hn::Min(value, Splat(kLargestControl)), lowest));
    }
  }
}

// Turns the warped `history` into the new one, which is not yet rounded to halves. Red and blue have a row of
// detail for each pixel, which may be green's.
inline void Resolve(const TapRows& taps, const Row* control_rows, const Row* red_detail,
                    const Row* blue_detail, HistoryRows& history) {
  for (int item = 0; item < kBatch; item += kLanes) {
    const lanes::Neighborhood near = WithRange(taps.At(item));
    lanes::ColorControls controls;
    controls.quad = lanes::FromRows<lanes::QuadControls>(control_rows, item);
    D4R_UNROLL
    for (int p = 0; p < 4; ++p) {
      controls.red_detail[p] = Get(red_detail[p], item);
      controls.blue_detail[p] = Get(blue_detail[p], item);
    }
    ToRows(NewHistory(ResolveColors(near, history.At(item), controls), near, controls.quad), history.rows,
           item);
  }
}

inline void BackBatch(const BackOp& op, int batch) {
  const int channels = ChannelsOf(op.kind);
  const int input_count = channels + kQuadFeatures;
  const TokenBatch tokens(op.sampling.tokens, batch);
  const auto* wide_layer = At<const float>(op.weights);
  const float* hidden_layer = wide_layer + 4 * LayerFloats(input_count, kBackWide);
  Row inputs[kWidestToken + kQuadFeatures];
  Row* const features = inputs + channels;
  if (op.kind == TokenKind::kHalves) HalfGrid{op.tokens, op.sampling.tokens, channels}.Load(tokens, inputs);
  if (op.kind == TokenKind::kBytes) Fp8Grid{op.tokens, op.sampling.tokens, channels}.Load(tokens, inputs);
  for (int quad = 0; quad < 4; ++quad) {
    const QuadBatch quads(tokens, tokens.count, op.sampling.tokens, quad);
    TapRows taps;
    taps.Load({op.samples, 0, op.sampling.render}, op.sampling, quads);
    if (op.kind == TokenKind::kSamples) {
      Fp8Grid{op.tokens, op.sampling.render, channels}.Load({taps.x.index, taps.y.index}, inputs);
    }
    HistoryRows history;
    history.Load(op.warped, quads);
    Describe(taps, history, nullptr, features);

    // Each layer overwrites rows that are done with, and still in the cache.
    static_assert(kBackNarrow <= kQuadFeatures && kQuadControls <= kBackWide);
    Row wide[kBackWide];
    Row* const narrow = features;
    Row* const controls = wide;
    wide_layer = ApplyLayer<Finish::kRelu>(wide_layer, inputs, input_count, wide, kBackWide);
    const float* controls_layer =
        ApplyLayer<Finish::kRelu>(hidden_layer, wide, kBackWide, narrow, kBackNarrow);
    ApplyLayer<Finish::kStore>(controls_layer, narrow, kBackNarrow, controls, kQuadControls);
    BoundControls(controls, kQuadControls);

    const Row* detail = controls + offsetof(QuadControls, detail) / sizeof(float);
    Resolve(taps, controls, detail, detail, history);
    history.Store(op.history, quads);
    WriteOutput({op.state, 0, op.alpha, op.output, op.sampling.output, 0, Encoding::kNone, op.hdr}, quads,
                history);
  }
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
