#include "kernels/instances/instances.h"

#include <algorithm>
#include <cstdio>
#include <limits>

namespace d4r {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the generated lines set its size
constexpr Instance kInstances[] = {
#include "instance_table.inc"
};

constexpr int kVectorBytes = 16;

bool IsAligned(const Gather& matrix, Element element) {
  const auto aligned = [&](int64_t elements) { return elements * BytesOf(element) % kVectorBytes == 0; };
  return matrix.address % kVectorBytes == 0 && aligned(matrix.channels()) && aligned(matrix.group_stride) &&
         aligned(matrix.image_stride) &&
         std::ranges::all_of(matrix.axis, [&](const Gather::Axis& axis) { return aligned(axis.stride); });
}

bool Reads(Reading reading, const Gather& matrix, Element element) {
  if (reading == Reading::kScalar) return true;
  const bool transposed = reading == Reading::kPlainTransposed || reading == Reading::kGatheredTransposed;
  const bool plain = reading == Reading::kPlain || reading == Reading::kPlainTransposed;
  const bool empty = matrix.places == 0 || matrix.values == 0;
  return transposed == (matrix.transposed != 0) && (!plain || matrix.plain != 0 || empty) &&
         IsAligned(matrix, element);
}

// In elements read, when the blocks of a middling GPU take the tiles in turns.
double Cost(const ProductTile& tile, const ProductOp& op) {
  constexpr double kBlocksAtOnce = 128;
  constexpr double kScalarPenalty = 8;
  const double blocks =
      static_cast<double>(CeilDiv(op.rows(), tile.rows)) * CeilDiv(op.columns(), tile.columns) * op.groups;
  return std::max(blocks * op.parts, kBlocksAtOnce) * (tile.rows + tile.columns) *
         (tile.left == Reading::kScalar ? kScalarPenalty : 1);
}

}  // namespace

std::span<const Instance> Instances() { return kInstances; }

bool IsBuiltFor(const Instance& instance, std::string_view target) {
  const bool other_gpu = target.starts_with("gfx") || (target.starts_with("sm_") && target != "sm_90a");
  return !instance.hopper_only || !other_gpu;
}

bool Supports(const ProductTile& tile, const ProductOp& op) {
  return Reads(tile.left, op.left, op.element) && Reads(tile.right, op.right, op.element) &&
         (tile.left == Reading::kScalar || IsAligned(op.result, op.result_element));
}

ProductTile DefaultTile(const ProductOp& op) {
  ProductTile best;
  double least = std::numeric_limits<double>::infinity();
  for (const Instance& instance : kInstances) {
    if (instance.element != op.element || instance.hopper_only || !instance.in_tests_set) continue;
    if (!Supports(instance.tile, op) || Cost(instance.tile, op) >= least) continue;
    best = instance.tile;
    least = Cost(best, op);
  }
  return best;
}

std::array<char, 48> ProductKernelName(Element element, const ProductTile& tile) {
  constexpr std::array kElements = {"f32", "f16", "bf16", "fp8"};
  constexpr std::array kReadings = {"p", "g", "pt", "gt", "s"};
  const auto spell = [](const auto& words, auto value) {
    return static_cast<size_t>(value) < words.size() ? words[static_cast<size_t>(value)] : "x";
  };
  std::array<char, 48> name = {};
  std::snprintf(name.data(), name.size(), "product_%s_%s_%s_%dx%d_g%d_s%d", spell(kElements, element),
                spell(kReadings, tile.left), spell(kReadings, tile.right), tile.rows, tile.columns,
                tile.groups, tile.stages);
  return name;
}

}  // namespace d4r
