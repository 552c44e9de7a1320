#include "kernels/gpu/launch.h"

#include <algorithm>
#include <cstdio>

#include "kernels/gpu/work_items.h"

namespace d4r::gpu {
namespace {

Launch Plan(const ExposureOp& op) { return {KernelName("exposure"), &op, 1, false}; }
Launch Plan(const IngestOp& op) { return {KernelName("ingest"), &op, Area(PixelPatches(op.render)), true}; }
Launch Plan(const AlphaOp& op) {
  return {KernelName("alpha"), &op, Area(PixelPatches(op.sampling.output)), true};
}
Launch Plan(const FrontOp& op) {
  return {KernelName("front"), &op, Area(TokenPatches(op.sampling.tokens)), true};
}
Launch Plan(const SwinOp& op) { return {KernelName(op.shape), &op, Area(WindowGrid(op)), true}; }
Launch Plan(const BackOp& op) {
  return {KernelName("back"), &op, Area(TokenPatches(op.sampling.tokens)), true};
}

KernelName NameFor(const FrontWeights& /*weights*/) { return KernelName("front"); }
KernelName NameFor(const SwinWeights& weights) { return KernelName(weights.shape); }
KernelName NameFor(const BackWeights& /*weights*/) { return KernelName("back"); }

}  // namespace

KernelName::KernelName(std::string_view name) { name.copy(text_.data(), text_.size() - 1); }

KernelName::KernelName(const SwinShape& shape) {
  const auto small = [](int value) { return static_cast<uint16_t>(value); };
  std::snprintf(text_.data(), text_.size(), "swin_c%d_h%d_%s_m%d_e%d", small(shape.channels),
                small(shape.heads), shape.attention == Attention::kQueryKey ? "qk" : "pos",
                small(shape.merge_from), small(shape.expand_to));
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
