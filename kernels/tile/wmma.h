// Products on RDNA3 and RDNA4. Included by the header that defines Operand.
#pragma once

namespace d4r::tile {

inline constexpr int kRegistersAhead = 32;

// Calls `multiply(tile, rows(step), columns(step, tile))` for each step along the inner dimension and each
// tile of the result. Operands are fetched ahead of their use, by as much as the registers allow.
template <int kSteps, int kTiles, typename Rows, typename Columns, typename Multiply>
D4R_DEVICE void ForEachOperandPair(Rows rows, Columns columns, Multiply multiply) {
  constexpr int kCount = kSteps * kTiles;
  constexpr int kFitting = kRegistersAhead * sizeof(uint32_t) / sizeof(columns(0, 0));
  constexpr int kAhead = kFitting < kCount ? kFitting : kCount;
  decltype(rows(0)) left[kSteps];
  decltype(columns(0, 0)) right[kCount];
  D4R_UNROLL for (int i = 0; i < kAhead; ++i) right[i] = columns(i / kTiles, i % kTiles);
  left[0] = rows(0);
  D4R_UNROLL for (int i = 0; i < kCount; ++i) {
    const int step = i / kTiles;
    if (i % kTiles == 0 && step + 1 < kSteps) left[step + 1] = rows(step + 1);
    const int next = i + kAhead;
    // Left to itself, the compiler gathers the loads into batches and waits for each.
    if (i == 0 || next <= kCount) isa::KeepOrder();
    multiply(i % kTiles, left[step], right[i]);
    if (next < kCount) right[next] = columns(next / kTiles, next % kTiles);
  }
}

template <int kInner, int kColumns>
D4R_DEVICE void AddProduct(Sums<kColumns>& sums, const Halves<kInner>& left,
                           const Matrix<kInner, kColumns>& right) {
  ForEachOperandPair<kInner / kTileColumns, kColumns / kTileColumns>(
      [&](int step) { return RowOperand(left.tile[step]); },
      [&](int step, int t) { return ColumnOperand(right, step * kTileColumns, t * kTileColumns); },
      [&](int t, const Operand& rows, const Operand& columns) {
        isa::Wmma(sums.tile[t], columns.pair, rows.pair);
      });
}

template <int kInner, int kColumns>
struct Fetched {
  Operand tile[kInner / kTileColumns][kColumns / kTileColumns];
};

template <int kInner, int kColumns>
D4R_DEVICE Fetched<kInner, kColumns> Fetch(const Matrix<kInner, kColumns>& matrix) {
  Fetched<kInner, kColumns> fetched;
  D4R_UNROLL for (int k = 0; k < kInner; k += kTileColumns) {
    D4R_UNROLL for (int n = 0; n < kColumns; n += kTileColumns) {
      fetched.tile[k / 16][n / 16] = ColumnOperand(matrix, k, n);
    }
  }
  return fetched;
}

template <int kInner, int kColumns>
D4R_DEVICE void AddProduct(Sums<kColumns>& sums, const Halves<kInner>& left,
                           const Fetched<kInner, kColumns>& right) {
  D4R_UNROLL for (int step = 0; step < left.kTiles; ++step) {
    const Operand rows = RowOperand(left.tile[step]);
    D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t)
        isa::Wmma(sums.tile[t], right.tile[step][t].pair, rows.pair);
  }
}

#if defined(D4R_TILE_NATIVE_FP8)
template <int kInner, int kColumns>
D4R_DEVICE void AddProduct(Sums<kColumns>& sums, const Bytes<kInner>& left,
                           const ByteMatrix<kInner, kColumns>& right) {
  struct alignas(8) Words {
    uint32_t word[2];
  };
  ForEachOperandPair<kInner / kTileColumns, kColumns / kTileColumns>(
      [&](int step) { return BitCast<Words>(left.tile[step]); },
      [&](int step, int t) {
        return isa::LoadAt<Words>(&right, ByteMatrixIndex(step * kTileColumns, t * kTileColumns, kColumns),
                                  ByteMatrixIndex(Lane() / 16 * 8, Lane() % 16, kColumns));
      },
      [&](int t, const Words& rows, const Words& columns) {
        isa::WmmaFp8(sums.tile[t], columns.word, rows.word);
      });
}
#endif

D4R_DEVICE void AddProductWithTransposed(float (&sums)[8], const Half2 (&left)[4], const Half2 (&right)[4]) {
  isa::Wmma(sums, ColumnOperand(right).pair, RowOperand(left).pair);
}

}  // namespace d4r::tile

#include "kernels/tile/synchronous.h"
