// The tile layer: all that a kernel knows of the matrix unit. Each target's header supplies
//
//   StartProduct              behind Multiply and MultiplyAdd. All threads of a group call it together. It
//                             may return early; until Await, leave `sums` and `left` alone.
//   Await(sums...)            waits for the group's products, and names their results.
//   StoreMatrix, StoreTransposed   make the group's rows the right side of a product, in shared memory,
//   PublishMatrices                for the whole group from this call on.
//   LoadRows, StoreRow        move rows between memory, in channel order, and registers.
//   LoadTile, StoreTile       move a tile between shared memory, in the order of its columns, and registers.
//   VisitRow, AddTo           add rows to device memory that no other lane touches.
//   AddProductWithTransposed  multiplies two 16x16 tiles of one wave, at once.
//   Fetch, AddProduct         bring a Matrix into one wave's registers, and multiply by that at once.
//   CombineAcrossRow          reduces over the lanes that share a row.
//
// A Matrix may lie in device memory unless kProductsNeedSharedMemory; weight_feed.h hides the difference.
#pragma once

#include "kernels/tile/types.h"

#if defined(D4R_TILE_RDNA4)
#include "kernels/tile/rdna4.h"
#elif defined(D4R_TILE_RDNA3)
#include "kernels/tile/rdna3.h"
#elif defined(D4R_TILE_WGMMA)
#include "kernels/tile/wgmma.h"
#else
#include "kernels/tile/mma_sync.h"
#endif

namespace d4r::tile {

template <int kInner, int kColumns>
D4R_DEVICE void Multiply(Sums<kColumns>& sums, const Halves<kInner>& left,
                         const Matrix<kInner, kColumns>& right) {
  StartProduct<false>(sums, left, right);
}

template <int kInner, int kColumns>
D4R_DEVICE void MultiplyAdd(Sums<kColumns>& sums, const Halves<kInner>& left,
                            const Matrix<kInner, kColumns>& right) {
  StartProduct<true>(sums, left, right);
}

// Which of the wave's 16 rows one of the lane's rows is.
D4R_DEVICE int RowInWave(int lane_row) { return PlaceInTile(kFamily, Lane(), 2 * lane_row).row; }

// Calls `visit(element, lane_row)`.
template <int kColumns, typename Visit>
D4R_DEVICE void ForEach(Sums<kColumns>& sums, Visit visit) {
  D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t) {
    D4R_UNROLL for (int e = 0; e < kTileElements; ++e) visit(sums.tile[t][e], LaneRowOf(e));
  }
}

// Rounds `map(element, lane_row)` of kWidth columns, from kFirst on.
template <int kFirst, int kWidth, int kColumns, typename Map>
D4R_DEVICE Halves<kWidth> NarrowColumns(const Sums<kColumns>& sums, Map map) {
  Halves<kWidth> halves;
  D4R_UNROLL for (int t = 0; t < halves.kTiles; ++t) {
    const auto& from = sums.tile[kFirst / kTileColumns + t];
    D4R_UNROLL for (int e = 0; e < kTileElements; e += 2) {
      halves.tile[t][e / 2] = NarrowPair(map(from[e], LaneRowOf(e)), map(from[e + 1], LaneRowOf(e)));
    }
  }
  return halves;
}

template <int kFirst, int kWidth, int kColumns>
D4R_DEVICE Halves<kWidth> NarrowColumns(const Sums<kColumns>& sums) {
  return NarrowColumns<kFirst, kWidth>(sums, [](float value, int /*lane_row*/) { return value; });
}

template <int kColumns, typename... Map>
D4R_DEVICE Halves<kColumns> Narrow(const Sums<kColumns>& sums, Map... map) {
  return NarrowColumns<0, kColumns>(sums, map...);
}

template <int kColumns>
D4R_DEVICE Sums<kColumns> Widen(const Halves<kColumns>& halves) {
  Sums<kColumns> sums;
  D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t) {
    D4R_UNROLL for (int e = 0; e < kTileElements; e += 2) {
      sums.tile[t][e] = isa::Low(halves.tile[t][e / 2]);
      sums.tile[t][e + 1] = WidenHigh(halves.tile[t][e / 2]);
    }
  }
  return sums;
}

D4R_DEVICE void Transpose(Half2 (&tile)[4]) {
  Half2 identity[4];
  D4R_UNROLL for (int i = 0; i < 4; ++i) {
    const Place place = PlaceInTile(kFamily, Lane(), 2 * i);
    identity[i] = isa::Pack(place.row == place.column ? 1 : 0, place.row == place.column + 1 ? 1 : 0);
  }
  float sums[kTileElements] = {};
  AddProductWithTransposed(sums, identity, tile);
  D4R_UNROLL for (int i = 0; i < 4; ++i) tile[i] = NarrowPair(sums[2 * i], sums[2 * i + 1]);
}

// `combine(Half2, Half2)`, place by place.
template <int kColumns, typename Combine>
D4R_DEVICE Halves<kColumns> Zip(Halves<kColumns> a, const Halves<kColumns>& b, Combine combine) {
  D4R_UNROLL for (int t = 0; t < a.kTiles; ++t) {
    D4R_UNROLL for (int i = 0; i < kTileElements / 2; ++i) a.tile[t][i] = combine(a.tile[t][i], b.tile[t][i]);
  }
  return a;
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> operator+(const Halves<kColumns>& a, const Halves<kColumns>& b) {
  return Zip(a, b, [](Half2 x, Half2 y) { return x + y; });
}

// The bias in every row.
template <int kColumns>
D4R_DEVICE Halves<kColumns> Load(const Bias<kColumns>& bias) {
  return LoadRows<kColumns>([&](int /*lane_row*/, int chunk) { return &bias.chunk[chunk]; });
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> Load(const StoredHalves<kColumns>& stored) {
  Halves<kColumns> halves;
  D4R_UNROLL for (int t = 0; t < halves.kTiles; ++t) {
    const Chunk chunk = stored.chunk[WaveInGroup()][t][Lane()];
    D4R_UNROLL for (int i = 0; i < 4; ++i) halves.tile[t][i] = chunk.pair[i];
  }
  return halves;
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> BiasRelu(const Sums<kColumns>& sums, const Bias<kColumns>& bias) {
  return Zip(Narrow(sums), Load(bias), [](Half2 x, Half2 b) { return isa::ReluOfSum(x, b); });
}

}  // namespace d4r::tile
