#include "kernels/gpu/launch.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "kernels/gpu/one_pass_patch.h"
#include "kernels/gpu/tensor_items.h"
#include "kernels/gpu/work_items.h"
#include "kernels/instances/instances.h"

namespace d4r::gpu {
namespace {

KernelName FrontName(TokenKind kind) {
  return KernelName(kind == TokenKind::kHalves   ? "front"
                    : kind == TokenKind::kBytes  ? "front_bytes"
                    : kind == TokenKind::kNarrow ? "front_narrow"
                                                 : "warp");
}
KernelName BackName(TokenKind kind) {
  return KernelName(kind == TokenKind::kHalves  ? "back"
                    : kind == TokenKind::kBytes ? "back_bytes"
                                                : "back_samples");
}

Launch PlanPixels(const char* kernel, const auto& op) {
  return {KernelName(kernel), &op, Area(PixelStrips(op.level.size)), true};
}

// One that can be the first of a frame must not start early.
Launch PlanOptional(const char* kernel, const auto& op, bool overlaps) {
  return {KernelName(kernel), &op, Area(PixelStrips(GridOf(op))), overlaps};
}

Launch Plan(const DecodeOp& op) { return PlanOptional("decode", op, false); }
Launch Plan(const ResampleOp& op) { return PlanOptional("resample", op, false); }
Launch Plan(const ReactiveOp& op) { return PlanOptional("reactive", op, true); }
Launch Plan(const ForgetOp& op) { return PlanOptional("forget", op, true); }
Launch Plan(const RepeatOp& op) { return PlanOptional("repeat", op, true); }
Launch Plan(const HoldOp& op) { return PlanOptional("hold", op, true); }
Launch Plan(const PresentOp& op) { return PlanOptional("present", op, true); }
Launch Plan(const ScaleOp& op) { return PlanOptional("scale", op, false); }
Launch Plan(const LabelOp& op) { return PlanOptional("label", op, true); }

Launch Plan(const ExposureOp& op) { return {KernelName("exposure"), &op, 1, false}; }
Launch Plan(const IngestOp& op) { return {KernelName("ingest"), &op, Area(PixelPatches(op.render)), true}; }
Launch Plan(const AlphaOp& op) { return {KernelName("alpha"), &op, Area(PixelStrips(GridOf(op))), true}; }
Launch Plan(const FrontOp& op) {
  const Extent tokens = op.sampling.tokens;
  const Extent items = op.kind == TokenKind::kSamples ? PixelStrips({2 * tokens.width, 2 * tokens.height})
                                                      : TokenPatches(tokens);
  return {FrontName(op.kind), &op, Area(items), true};
}
Launch Plan(const SwinOp& op) { return {KernelName(op.shape), &op, Area(WindowGrid(op)), true}; }
Launch Plan(const BackOp& op) {
  return {BackName(op.kind), &op, Area(TokenPatches(op.sampling.tokens)), true};
}
Launch Plan(const Fp8BlockOp& op) { return {KernelName(op.shape), &op, Area(WindowGrid(op)), true}; }
Launch Plan(const Fp8ProbeOp& op) { return {KernelName("fp8_probe"), &op, op.batches, false}; }
Launch Plan(const GuidesOp& op) { return PlanPixels("guides", op); }
Launch Plan(const EmbedOp& op) { return PlanPixels("embed", op); }
Launch Plan(const AccumulateOp& op) { return PlanPixels("accumulate", op); }
Launch Plan(const PoolOp& op) { return PlanPixels("pool", op); }
Launch Plan(const FilterOp& op) { return PlanPixels("filter", op); }
Launch Plan(const StemOp& op) {
  return {KernelName("stem"), &op, Area(TokenPatches(Halved(Halved(op.grid)))), true};
}
Launch Plan(const MaxPoolOp& op) {
  return {KernelName("max_pool"), &op, Area(PixelStrips(PooledChunks(op))), true};
}
Launch Plan(const UpOp& op) { return {KernelName(op.shape), &op, Area(TokenPatches(op.grid)), true}; }
Launch Plan(const OnePassOp& op) {
  const Sampling& sampling = op.sampling;
  const KernelName name(IsUsual(op) ? "one_pass" : "one_pass_general");
  // Shared memory has room for the samples of no others.
  const auto fits = [](float scale, float jitter) {
    return scale > 0 && scale <= 1 && std::abs(jitter) <= 1;
  };
  if (!fits(sampling.scale_x, sampling.jitter_x) || !fits(sampling.scale_y, sampling.jitter_y))
    return {name, &op, 0, true, "the render is larger than the output, or the jitter is over a pixel"};
  return {name, &op, Area(TokenPatches(sampling.tokens)), true};
}
Launch Plan(const ScanOp& op) { return {KernelName("scan"), &op, RunsInRow(op) * op.words.height, false}; }
Launch Plan(const SumOp& op) { return {KernelName("sum"), &op, SumBlocks(op), true}; }
Launch Plan(const TransposeOp& op) {
  return {KernelName("transpose"), &op, Area(TransposeSquares(op)) * op.batches, true};
}

Launch Plan(const ProductOp& op) {
  const KernelName name(ProductKernelName(op.element, op.tile).data());
  if (op.tile.rows == 0 || op.tile.columns == 0) return {name, &op, 0, true, "the product has no tile"};
  if (!Supports(op.tile, op)) return {name, &op, 0, true, "the product's tile does not support it"};
  const auto tiles = [](int64_t size, int tile) { return (size + tile - 1) / tile; };
  const double items = static_cast<double>(tiles(op.rows(), op.tile.rows)) *
                       static_cast<double>(tiles(op.columns(), op.tile.columns)) * op.parts * op.groups;
  if (items < 1 || items > INT32_MAX) return {name, &op, 0, true, "the product is empty or too large"};
  return {name, &op, static_cast<int>(items), true};
}

KernelName NameFor(const FrontWeights& weights) { return FrontName(weights.kind); }
KernelName NameFor(const SwinWeights& weights) { return KernelName(weights.shape); }
KernelName NameFor(const BackWeights& weights) { return BackName(weights.kind); }
KernelName NameFor(const Fp8BlockWeights& weights) { return KernelName(weights.shape); }
KernelName NameFor(const EmbedWeights& /*weights*/) { return KernelName("embed"); }
KernelName NameFor(const StemWeights& /*weights*/) { return KernelName("stem"); }
KernelName NameFor(const OnePassWeights& /*weights*/) { return KernelName("one_pass"); }
KernelName NameFor(const UpWeights& weights) { return KernelName(weights.shape); }

}  // namespace

KernelName::KernelName(std::string_view name) { name.copy(text_.data(), text_.size() - 1); }

KernelName::KernelName(const SwinShape& shape) {
  const auto small = [](int value) { return static_cast<uint16_t>(value); };
  std::snprintf(text_.data(), text_.size(), "swin_c%d_h%d_%s_m%d_e%d", small(shape.channels),
                small(shape.heads), shape.attention == Attention::kQueryKey ? "qk" : "pos",
                small(shape.merge_from), small(shape.expand_to));
}

KernelName::KernelName(const Fp8Shape& shape) {
  const auto small = [](int value) { return static_cast<uint16_t>(value); };
  std::snprintf(text_.data(), text_.size(), "fp8_c%d_h%d_k%d_m%d_e%d_p%d", small(shape.channels),
                small(shape.heads), KeysOf(shape.windows), small(shape.merge_from), small(shape.expand_to),
                shape.predicts != 0 ? 1 : 0);
}

KernelName::KernelName(const UpShape& shape) {
  std::snprintf(text_.data(), text_.size(), "up_c%d_l%d_o%d", shape.channels, shape.layers, shape.outputs);
}

Launch PlanLaunch(const Op& op) {
  return std::visit([](const auto& kind) { return Plan(kind); }, op.kind);
}

KernelName KernelFor(const Network& network) {
  return std::visit([](const auto& weights) { return NameFor(weights); }, network.kind);
}

int CountBlocks(const tile::LaunchInfo& info, int items, int resident_blocks) {
  // Short of items, groups idle rather than whole compute units.
  return info.persistent != 0 ? std::min(items, resident_blocks) : items;
}

}  // namespace d4r::gpu
