// Products on NVIDIA chips without wgmma, from sm_80 on.
#pragma once

#include "kernels/tile/nvidia.h"

namespace d4r::tile {

// Adds left's tile number `step` times rows 16 step to 16 step + 15 of `right`.
template <int kInner, int kColumns>
D4R_DEVICE void MultiplyStep(Sums<kColumns>& sums, const Half2 (&left)[4],
                             const Matrix<kInner, kColumns>& right, int step) {
  const Half2* pairs = reinterpret_cast<const Half2*>(right.halves) + Lane();
  D4R_UNROLL for (int n = 0; n < kColumns; n += 8) {
    isa::MmaSync(&sums.tile[n / 16][n % 16 / 2], left, pairs[MatrixIndex(16 * step, n, kColumns) / 2],
                 pairs[MatrixIndex(16 * step + 8, n, kColumns) / 2]);
  }
}

}  // namespace d4r::tile

#include "kernels/tile/synchronous.h"
