// Products on NVIDIA chips without wgmma, from sm_80 on.
#pragma once

#include "kernels/tile/nvidia.h"

namespace d4r::tile {

template <int kInner, int kColumns>
D4R_DEVICE void AddProduct(Sums<kColumns>& sums, const Halves<kInner>& left,
                           const Matrix<kInner, kColumns>& right) {
  const Half2* pairs = reinterpret_cast<const Half2*>(right.halves) + Lane();
  D4R_UNROLL for (int k = 0; k < kInner; k += kTileColumns) {
    D4R_UNROLL for (int n = 0; n < kColumns; n += 8) {
      isa::MmaSync(&sums.tile[n / 16][n % 16 / 2], left.tile[k / kTileColumns],
                   pairs[MatrixIndex(k, n, kColumns) / 2], pairs[MatrixIndex(k + 8, n, kColumns) / 2]);
    }
  }
}

template <int kInner, int kColumns>
D4R_DEVICE Fetched<kInner, kColumns> Fetch(const Matrix<kInner, kColumns>& matrix) {
  const Half2* pairs = reinterpret_cast<const Half2*>(matrix.halves) + Lane();
  Fetched<kInner, kColumns> fetched;
  isa::WaveBarrier();  // or the compiler holds one fetch for all later ones, and spills
  D4R_UNROLL for (int k = 0; k < kInner; k += 8) {
    D4R_UNROLL for (int n = 0; n < kColumns; n += 8) {
      fetched.tile[k / 16][n / 16][n % 16 / 4 + k % 16 / 8] = pairs[MatrixIndex(k, n, kColumns) / 2];
    }
  }
  return fetched;
}

template <typename Find>
D4R_DEVICE void StoreTile(const Half2 (&tile)[4], Find find) {
  D4R_UNROLL for (int i = 0; i < 4; ++i) find(i % 2 * 8 + Lane() / 4, i / 2)->pair[Lane() % 4] = tile[i];
}

}  // namespace d4r::tile

#include "kernels/tile/synchronous.h"
