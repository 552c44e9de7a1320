// Both sides of a large product pass through shared memory in *steps* of 128 bytes along the sum.
#pragma once

#include "kernels/ops/product_op.h"
#include "kernels/tile/fp8.h"

namespace d4r::tile {

inline constexpr int kStepBytes = 128;
inline constexpr int kStepPieces = 8;

// 16 bytes of any element.
struct alignas(16) Piece {
  uint32_t word[4];
};

// FP8 is widened on its way into shared memory, unless the matrix unit has it.
D4R_INLINE constexpr Element StagedAs(Element element) {
  return element == Element::kFp8 && !kNativeFp8 ? Element::kF16 : element;
}

// A row's pieces are permuted by this, to spread them over the banks. wgmma fixes it; elsewhere it also
// spreads every eighth row, which transposing stores reach together.
D4R_DEVICE constexpr int SwizzleOf(int row) { return (kProductsNeedSharedMemory ? row : row ^ row >> 3) & 7; }

// One step of one side: a row for each row or column of the result. A *transposed* panel is squares of 64 by
// 64 halves instead, with a row for each place along the sum.
template <int kRows>
struct alignas(1024) Panel {
  D4R_DEVICE Piece& at(int row, int piece) { return pieces[row * kStepPieces + (piece ^ SwizzleOf(row))]; }

  // Row 16 * tile + row and piece `piece` ^ lane_piece, spelled so that few addresses need registers.
  D4R_DEVICE const Piece& InTile(int tile, int piece, int row, int lane_piece) const {
    const int swizzled = (lane_piece ^ SwizzleOf(row)) ^ (piece ^ SwizzleOf(kWaveRows * tile));
    return pieces[kWaveRows * kStepPieces * tile + (row * kStepPieces + swizzled)];
  }

  template <typename T>
  D4R_DEVICE T& element(int row, int index) {
    constexpr int kInPiece = sizeof(Piece) / sizeof(T);
    return reinterpret_cast<T*>(&at(row, index / kInPiece))[index % kInPiece];
  }

  Piece pieces[kRows * kStepPieces];
};

// The first of this wave's 16 rows in its group's `index`th 64.
template <int kRowTiles>
D4R_DEVICE int FirstRowOfWave(int group, int index) {
  return (group * kRowTiles + index) * kGroupRows + WaveInGroup() * kWaveRows;
}

}  // namespace d4r::tile
