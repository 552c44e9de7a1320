#include "kernels/gpu/plane_bytes.h"

#include <initializer_list>

namespace d4r::gpu {
namespace {

constexpr int kHalf = 2;
constexpr int kTexel = 4 * kHalf;
constexpr int kMotion = 2 * sizeof(float);
constexpr int kTokenHistory = (16 + 4) * kTexel;
constexpr int kLevel = 2 * kTexel;
constexpr int kControls = kFilterControls * kHalf;

int64_t Plane(Extent size, int bytes_each) { return int64_t{size.width} * size.height * bytes_each; }

int64_t Count(const IngestOp& op) {
  return Plane(op.render, BytesPerPixel(op.color.format) + BytesPerPixel(op.depth.format) +
                              BytesPerPixel(op.motion.format) + kTexel + kMotion);
}

int64_t Count(const FrontOp& op) {
  return Plane(op.sampling.render, kTexel + kMotion) +
         Plane(op.sampling.tokens,
               2 * kTokenHistory + (op.kind == TokenKind::kSamples ? 0 : BytesOf(op.kind)));
}

int64_t CountTokens(const auto& block, int channel_bytes) {
  const auto& shape = block.shape;
  const int own_passes = (shape.merge_from == 0 ? 1 : 0) + (shape.expand_to == 0 ? 1 : 0);
  return Plane(block.grid, own_passes * shape.channels * channel_bytes) +
         Plane(block.finer_grid, (shape.merge_from + 2 * shape.expand_to) * channel_bytes);
}

int64_t Count(const SwinOp& op) { return CountTokens(op, kHalf); }

int64_t Count(const BackOp& op) {
  const Sampling& sizes = op.sampling;
  return Plane(sizes.render, kTexel) + Plane(sizes.output, BytesPerPixel(op.output.format)) +
         Plane(sizes.tokens, 2 * kTokenHistory) +
         Plane(op.kind == TokenKind::kSamples ? sizes.render : sizes.tokens, BytesOf(op.kind));
}

// The game's images and the old history in; the output and the new history out. Alpha and marks go both ways.
int64_t Count(const OnePassOp& op) {
  const Sampling& sizes = op.sampling;
  const int marks = op.marks == 0 ? 0 : BytesPerPixel(op.mask.format) + 2;
  return Plane(sizes.render, BytesPerPixel(op.color.format) + BytesPerPixel(op.depth.format) +
                                 BytesPerPixel(op.motion.format) + marks) +
         Plane(sizes.output, BytesPerPixel(op.output.format) + (op.alpha == 0 ? 0 : 2 * kHalf)) +
         Plane(sizes.tokens, 2 * kTokenHistory);
}

int64_t Count(const Fp8BlockOp& op) {
  return CountTokens(op, 1) + Plane(op.grid, op.shape.predicts != 0 ? kControls : 0);
}

// Samples, vectors and the last frame's level in; the material, the level and the past out.
int64_t Count(const GuidesOp& op) {
  int bytes = 7 * kTexel + kMotion;
  for (const Image& image : {op.diffuse_albedo, op.specular_albedo, op.normals, op.roughness,
                             op.specular_motion, op.hit_distance}) {
    bytes += BytesPerPixel(image.format);
  }
  return Plane(op.level.size, bytes);
}

// Samples, vectors, the material, the level, the past and the quads' memory in; tokens out.
int64_t Count(const EmbedOp& op) {
  return Plane(op.level.size, 5 * kTexel + kMotion + BytesOf(TokenKind::kSamples)) +
         Plane(op.sampling.tokens, 4 * kTexel);
}

int64_t Count(const AccumulateOp& op) { return Plane(op.level.size, kControls + 3 * kTexel); }
int64_t Count(const PoolOp& op) { return Plane(op.finer.size, kLevel) + Plane(op.level.size, kLevel); }

int64_t Count(const FilterOp& op) {
  return Plane(op.level.size, kControls + kLevel + kTexel + (op.samples != 0 ? 2 * kTexel : 0)) +
         Plane(op.coarser.size, kLevel);
}

int64_t Count(const StemOp& op) {
  return Plane(op.grid, (kStemInputs + kStemChannels0) * kHalf) +
         Plane(Halved(op.grid), kStemChannels1 * kHalf) +
         Plane(Halved(Halved(op.grid)), kStemChannels1 * kHalf);
}

int64_t Count(const MaxPoolOp& op) {
  return Plane(op.finer_grid, op.channels * kHalf) + Plane(Halved(op.finer_grid), op.channels * kHalf);
}

int64_t Count(const UpOp& op) {
  return Plane(op.grid, (op.shape.channels + op.shape.outputs) * kHalf) +
         Plane(Halved(op.grid), op.shape.channels * kHalf);
}

// The part of its tensor that a gather spans.
int64_t Elements(const Gather& matrix) {
  if (matrix.plain != 0) return int64_t{matrix.places} * matrix.values;
  int64_t elements = int64_t{matrix.places} * matrix.channels();
  for (int i = 0; i < kSpatialAxes; ++i)
    elements = elements / matrix.place_radix[i].value * matrix.axis[i].size;
  return elements;
}

// The right side holds the weights.
int64_t Count(const ProductOp& op) {
  return op.groups * (Elements(op.left) * BytesOf(op.element) +
                      int64_t{op.rows()} * op.columns() * op.parts * BytesOf(op.result_element));
}

int64_t Count(const SumOp& op) { return op.count * (int64_t{4} * op.part_count + BytesOf(op.element)); }
int64_t Count(const TransposeOp& op) {
  return Plane({op.columns, op.rows}, 2 * op.element_bytes) * op.batches;
}

// Ops that move little, or that no estimate covers.
int64_t Count(const auto& /*op*/) { return 0; }

}  // namespace

int64_t PlaneBytes(const Op& op) {
  return std::visit([](const auto& kind) { return Count(kind); }, op.kind);
}

}  // namespace d4r::gpu
