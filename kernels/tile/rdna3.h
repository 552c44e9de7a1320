// Products on RDNA3 (gfx11): both half-waves must hold whole operands, and results interleave between them.
#pragma once

#include "kernels/tile/rdna.h"

namespace d4r::tile {

// Adds left's tile number `step` times rows 16 step to 16 step + 15 of `right`.
template <int kInner, int kColumns>
D4R_DEVICE void MultiplyStep(Sums<kColumns>& sums, const Half2 (&left)[4],
                             const Matrix<kInner, kColumns>& right, int step) {
  Half2 whole_row[8];
  D4R_UNROLL for (int i = 0; i < 4; ++i) {
    const auto other = BitCast<Half2>(isa::FromLaneXor<16>(BitCast<float>(left[i])));
    whole_row[i] = Lane() < 16 ? left[i] : other;
    whole_row[4 + i] = Lane() < 16 ? other : left[i];
  }
  // WMMA leaves its row 2 e + h in element e of half-wave h. Feeding it column 8 h + e there gives RDNA4's
  // order.
  const int column = Lane() % 2 * 8 + Lane() % 16 / 2;
  D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t) {
    Half2 whole_column[8];
    D4R_UNROLL for (int half = 0; half < 2; ++half) {
      const Chunk chunk = LoadColumn(right, 16 * step + 8 * half, 16 * t + column);
      D4R_UNROLL for (int i = 0; i < 4; ++i) whole_column[4 * half + i] = chunk.pair[i];
    }
    isa::Wmma(sums.tile[t], whole_column, whole_row);
  }
}

}  // namespace d4r::tile

#include "kernels/tile/synchronous.h"
