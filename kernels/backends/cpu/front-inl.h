// FrontOp for one batch of tokens.
#if defined(D4R_CPU_FRONT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef D4R_CPU_FRONT_INL_H_
#undef D4R_CPU_FRONT_INL_H_
#else
#define D4R_CPU_FRONT_INL_H_
#endif

#include "kernels/backends/cpu/product-inl.h"
#include "kernels/backends/cpu/warp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace d4r::cpu::HWY_NAMESPACE {

inline void FrontBatch(const FrontOp& op, int batch) {
  const TokenBatch tokens(op.sampling.tokens, batch);
  const int channels = ChannelsOf(op.kind);
  const auto* quad_layer = At<const float>(op.weights);
  const SampleWindow window = {op.samples, op.vectors, op.sampling.render};
  Row embedded[kWidestToken];
  for (int quad = 0; quad < 4; ++quad) {
    const QuadBatch quads(tokens, tokens.count, op.sampling.tokens, quad);
    TapRows taps;
    taps.Load(window, op.sampling, quads);
    HistoryRows warped;
    Row blur;
    Warp(op, window, quads, taps, warped, blur);
    warped.Store(op.warped, quads);
    if (op.kind == TokenKind::kSamples) continue;

    Row features[kQuadFeatures];
    Describe(taps, warped, &blur, features);
    Row hidden[kFrontHidden];
    const float* embedding =
        ApplyLayer<Finish::kRelu>(quad_layer, features, kQuadFeatures, hidden, kFrontHidden);
    ApplyShare(quad, embedding + quad * LayerFloats(kFrontHidden, channels), hidden, kFrontHidden, embedded,
               channels);
  }
  if (!IsFp8(op.kind)) HalfGrid{op.tokens, op.sampling.tokens, channels}.Store(embedded, tokens);
  if (op.kind == TokenKind::kBytes) Fp8Grid{op.tokens, op.sampling.tokens, channels}.Store(embedded, tokens);
}

}  // namespace d4r::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
