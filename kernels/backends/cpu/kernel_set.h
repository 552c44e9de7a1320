// The kernels, compiled once for each Highway target. Each call does one task of an op. Tasks write disjoint
// bytes and do not depend on each other, so neither do results depend on the number of threads.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/backends/cpu/batch.h"
#include "kernels/ops/op.h"

namespace d4r::cpu {

struct KernelSet {
  int64_t target;  // Highway's bit for it
  // Returns whether it replaced a bad value.
  bool (*ingest_row)(const IngestOp& op, int y);
  void (*alpha_row)(const AlphaOp& op, int quad_y);
  void (*product_task)(const ProductOp& op, int task);
  // A batch is kBatch tokens in reading order.
  void (*front_batch)(const FrontOp& op, int batch);
  void (*back_batch)(const BackOp& op, int batch);
  void (*swin_window)(const SwinOp& op, int window_x, int window_y, Row* scratch);
  void (*fp8_square)(const Fp8BlockOp& op, int square_x, int square_y, Row* scratch);
  void (*fp8_probe_batch)(const Fp8ProbeOp& op, int batch);
  // Returns whether it replaced a bad value.
  bool (*guides_row)(const GuidesOp& op, int y);
  void (*embed_batch)(const EmbedOp& op, int batch);
  void (*accumulate_row)(const AccumulateOp& op, int y);
  void (*pool_row)(const PoolOp& op, int y);
  void (*filter_row)(const FilterOp& op, int y);
  void (*stem_batch)(const StemOp& op, int batch);
  void (*max_pool_row)(const MaxPoolOp& op, int y);
  void (*up_batch)(const UpOp& op, int batch);
  void (*one_pass_strip)(const OnePassOp& op, int strip_x, int strip_y, Row* scratch);
};

// The size of `scratch`: tokens, a layer's input, and a head's values, queries, keys and scores.
constexpr int ScratchRows(const SwinShape& shape) {
  return shape.channels + std::max({shape.channels, shape.merge_from, shape.expand_to}) + 3 * kHeadChannels +
         kWindowTokens;
}

// Tokens, a layer's input, and a head's values, queries and shares; and the border's tokens, values and keys.
constexpr int ScratchRows(const Fp8Shape& shape) {
  return 2 * shape.channels + std::max({shape.channels, shape.merge_from, shape.expand_to}) +
         4 * kHeadChannels + KeysOf(Windows::kBordered);
}

// Those that this CPU can run, fastest first. Never empty.
std::vector<const KernelSet*> SupportedKernelSets();

const char* TargetName(const KernelSet& kernels);

}  // namespace d4r::cpu
