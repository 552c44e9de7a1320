// How OnePassOp is cut into items, and which of its two kernels runs them. The host's launcher reads it too.
#pragma once

#include "kernels/gpu/work_items.h"
#include "kernels/ops/fp8_block_op.h"
#include "kernels/ops/one_pass_op.h"

namespace d4r::gpu {

// An item is a kTokenPatch: a row of four tiles, which have a wave's rows at level 2.
inline constexpr Extent kQuadPatch = {2 * kTokenPatch.width, 2 * kTokenPatch.height};
static_assert(kQuadPatch.width == 4 * kTileQuads && kQuadPatch.height == kTileQuads);

// Shared memory holds the samples of a patch. The usual kernel has room for ratios from 1.5 on, however games
// round their render size. That lets a Radeon hold half as many groups again as of the general one.
inline constexpr float kLargestUsualScale = 0.675F;

D4R_INLINE bool IsUsual(const OnePassOp& op) {
  return !HasOptions(op) && op.sampling.scale_x <= kLargestUsualScale &&
         op.sampling.scale_y <= kLargestUsualScale;
}

}  // namespace d4r::gpu
