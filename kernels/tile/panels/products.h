// Products of two Panels. Each target's header supplies
//
//   kCopiesAreAsynchronous   then isa:: has CopyPiece, CommitCopies and AwaitCopies, and halves may stay
//                            transposed.
//   StartPanelProduct        adds a step to the sums of group `group`. It may return before it has read.
//   AwaitPanelProducts<n>    waits for all but the last n.
//   PublishPanels            the block's barrier, after which products may read what it wrote.
#pragma once

#include "kernels/tile/panels/panel.h"

#if defined(D4R_TILE_PANEL_ISA_HEADER)
#include D4R_TILE_PANEL_ISA_HEADER
#elif defined(__AMDGCN__)
#include "kernels/tile/panels/amd.h"
#else
#include "kernels/tile/panels/nvidia.h"
#endif

#if defined(D4R_TILE_WGMMA)
#include "kernels/tile/panels/wgmma.h"
#else
#include "kernels/tile/panels/synchronous.h"
#endif

namespace d4r::tile {

// In plain multiply-adds: RDNA has no matrix unit for floats, and NVIDIA's drops 13 of their bits.
template <int kRowTiles, int kColumns, int kRows>
D4R_DEVICE void AddFloatProduct(Sums<kColumns> (&sums)[kRowTiles], const Panel<kRows>& left,
                                const Panel<kColumns>& right, int group) {
  D4R_NO_UNROLL for (int piece = 0; piece < kStepPieces; ++piece) {
    D4R_UNROLL for (int m = 0; m < kRowTiles; ++m) {
      const int row_tile = FirstRowOfWave<kRowTiles>(group, m) / kWaveRows;
      D4R_UNROLL for (int t = 0; t < Sums<kColumns>::kTiles; ++t) {
        D4R_UNROLL for (int e = 0; e < kTileElements; ++e) {
          const Place place = PlaceInTile(kFamily, Lane(), e);
          const auto a = BitCast<Float4>(Piece(left.InTile(row_tile, piece, place.row, 0)));
          const auto b = BitCast<Float4>(Piece(right.InTile(t, piece, place.column, 0)));
          float& sum = sums[m].tile[t][e];
          sum = Fma(a.w, b.w, Fma(a.z, b.z, Fma(a.y, b.y, Fma(a.x, b.x, sum))));
        }
      }
    }
  }
}

}  // namespace d4r::tile
