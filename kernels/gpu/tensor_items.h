// How SumOp and TransposeOp are cut into blocks. The kernels and the host's launcher both read this.
#pragma once

#include "kernels/ops/product_op.h"

namespace d4r::gpu {

inline constexpr int kSumThreads = 256;
inline constexpr int kSumLoadsInFlight = 8;

// The floats that a thread loads at once.
D4R_INLINE int SumWidth(const SumOp& op) { return op.count % 4 == 0 && op.parts % 16 == 0 ? 4 : 1; }

// Many parts are shared out among this many threads, or a short sum would leave most of the chip idle.
D4R_INLINE int SumSlices(const SumOp& op) {
  int slices = 1;
  while (slices < 32 && slices * kSumLoadsInFlight < op.part_count) slices *= 2;
  return slices;
}

D4R_INLINE int SumBlocks(const SumOp& op) {
  return (op.count - 1) / (kSumThreads / SumSlices(op) * SumWidth(op)) + 1;
}

inline constexpr int kTransposeSide = 64;

// Of one batch.
D4R_INLINE Extent TransposeSquares(const TransposeOp& op) {
  return {(op.columns - 1) / kTransposeSide + 1, (op.rows - 1) / kTransposeSide + 1};
}

}  // namespace d4r::gpu
