// Products on RDNA4 (gfx12): a result's elements lie where the next operand wants them.
#pragma once

#include "kernels/tile/rdna.h"

namespace d4r::tile {

// Adds left's tile number `step` times rows 16 step to 16 step + 15 of `right`.
template <int kInner, int kColumns>
D4R_DEVICE void MultiplyStep(Sums<kColumns>& sums, const Half2 (&left)[4],
                             const Matrix<kInner, kColumns>& right, int step) {
  D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t) {
    isa::Wmma(sums.tile[t], LoadColumn(right, 16 * step + Lane() / 16 * 8, 16 * t + Lane() % 16).pair, left);
  }
}

}  // namespace d4r::tile

#include "kernels/tile/synchronous.h"
