#include "kernels/reference/quad.h"

namespace d4r::reference {
namespace {

void WriteOutput(const BackOp& op, int x, int y, const WeightedColor& pixel) {
  const Extent size = op.sampling.output;
  if (x >= size.width || y >= size.height) return;
  const float inverse_gain = 1 / At<FrameState>(op.state)->gain;
  const auto decode = [&](int c) { return Decode(pixel.color[c], inverse_gain, op.hdr != 0); };
  const float alpha = op.alpha == 0 ? 1 : Plane{op.alpha, size, 1}.Load(x, y)[0];
  StorePixel(op.output, x, y, {decode(0), decode(1), decode(2), alpha});
}

Vector FromToken(const BackOp& op, const BackWeights& weights, const Taps& taps, int quad_x, int quad_y) {
  const Plane tokens = TokenPlane(op.tokens, op.sampling, op.kind);
  if (op.kind == TokenKind::kSamples) return Apply(weights.head, tokens.Load(taps.x.index, taps.y.index));
  const Vector heads = Apply(weights.head, tokens.Load(quad_x / 2, quad_y / 2));
  const auto own = std::span(heads).subspan((quad_y % 2 * 2 + quad_x % 2) * kBackWide, kBackWide);
  return {own.begin(), own.end()};
}

void FinishQuad(const BackOp& op, const BackWeights& weights, int quad_x, int quad_y) {
  const Neighborhood near = WithRange(ReadTaps(op.samples, op.sampling, quad_x, quad_y));
  const QuadHistory warped = QuadPlanes(op.warped, op.sampling.tokens).Load(quad_x, quad_y);
  Vector wide = ApplyToFeatures(weights.quad, DescribeQuad(near, warped));
  std::ranges::transform(wide, FromToken(op, weights, near.taps, quad_x, quad_y), wide.begin(),
                         std::plus<>());
  FloatsOf<QuadControls> bounded;
  std::ranges::transform(Apply(weights.controls, Relu(Apply(weights.hidden, Relu(wide)))), bounded.at,
                         [](float value) { return Clamp(value, -kLargestControl, kLargestControl); });
  const auto controls = BitCast<QuadControls>(bounded);

  const QuadColors resolved = ResolveQuad(near, warped, controls);
  QuadPlanes(op.history, op.sampling.tokens).Store(quad_x, quad_y, NewHistory(resolved, near, controls));
  for (int p = 0; p < 4; ++p) WriteOutput(op, 2 * quad_x + p % 2, 2 * quad_y + p / 2, resolved.pixels[p]);
}

}  // namespace

void Run(const BackOp& op, const BackWeights& weights) {
  for (int y = 0; y < QuadGrid(op.sampling).height; ++y) {
    for (int x = 0; x < QuadGrid(op.sampling).width; ++x) FinishQuad(op, weights, x, y);
  }
  if (At<FrameState>(op.state)->repaired != 0) ++*At<uint32_t>(op.repaired_frames);
}

}  // namespace d4r::reference
