// How OnePassOp is cut into tasks. A *strip* is four tiles side by side, which have a batch of tokens.
#pragma once

#include "kernels/backends/cpu/batch.h"
#include "kernels/ops/one_pass_op.h"

namespace d4r::cpu {

inline constexpr int kTileTokens = kTileQuads / 2;  // on a side
inline constexpr int kStripTiles = kBatch / (kTileTokens * kTileTokens);
inline constexpr Extent kStripQuads = {kStripTiles * kTileQuads, kTileQuads};

// The most samples that a strip reads, if the render is no larger than the output and the jitter at most 1.
inline constexpr Extent kLargestWindow = {2 * kStripQuads.width + 4, 2 * kStripQuads.height + 4};
inline constexpr int kStripScratchRows = 832;

inline Extent StripGrid(const OnePassOp& op) {
  return {CeilDiv(TileGrid(op.sampling).width, kStripTiles), TileGrid(op.sampling).height};
}

}  // namespace d4r::cpu
