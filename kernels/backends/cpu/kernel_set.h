// The kernels, compiled once for each Highway target. Each call does one task of an op. Tasks write disjoint
// bytes and do not depend on each other, so neither do results depend on the number of threads.
#pragma once

#include <vector>

#include "kernels/backends/cpu/batch.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r::cpu {

struct KernelSet {
  int64_t target;  // Highway's bit for it
  // Returns whether it replaced a bad value.
  bool (*ingest_row)(const IngestOp& op, int y);
  void (*alpha_row)(const AlphaOp& op, int y);
  // A batch is kBatch tokens in reading order.
  void (*front_batch)(const FrontOp& op, int batch);
  void (*back_batch)(const BackOp& op, int batch);
  void (*swin_window)(const SwinOp& op, int window_x, int window_y, Row* scratch);
};

// The size of `scratch`: tokens, a layer's input, and a head's values, queries, keys and scores.
constexpr int SwinScratchRows(const SwinShape& shape) {
  const int finer = shape.merge_from > shape.expand_to ? shape.merge_from : shape.expand_to;
  return shape.channels + (finer > shape.channels ? finer : shape.channels) + 3 * kHeadChannels +
         kWindowTokens;
}

// Those that this CPU can run, fastest first. Never empty.
std::vector<const KernelSet*> SupportedKernelSets();

const char* TargetName(const KernelSet& kernels);

}  // namespace d4r::cpu
