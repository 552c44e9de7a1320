// Rows on RDNA3 and RDNA4: a lane holds one of the wave's rows, and shares it with the lane 16 away. Products
// are formed transposed, with the Matrix as WMMA's A, so that a result is already the next product's B.
#pragma once

#include "kernels/tile/types.h"

namespace d4r::tile {

inline constexpr Family kFamily = Family::kRdna;
inline constexpr int kLaneRows = 1;

D4R_DEVICE constexpr int LaneRowOf(int /*element*/) { return 0; }

D4R_DEVICE Half2 NarrowPair(float low, float high) { return isa::PackTowardZero(low, high); }
D4R_DEVICE float WidenHigh(Half2 pair) { return isa::HighAlone(pair); }

template <typename Combine>
D4R_DEVICE float CombineAcrossRow(float value, Combine combine) {
  return combine(value, isa::FromLaneXor<16>(value));
}

template <typename Find>
D4R_DEVICE void LoadTile(Half2 (&tile)[4], Find find) {
  const Chunk chunk = *find(Lane() % kWaveRows, Lane() / kWaveRows);
  D4R_UNROLL for (int i = 0; i < 4; ++i) tile[i] = chunk.pair[i];
}

template <typename Find>
D4R_DEVICE void StoreTile(const Half2 (&tile)[4], Find find) {
  *find(Lane() % kWaveRows, Lane() / kWaveRows) = BitCast<Chunk>(tile);
}

template <int kColumns, typename Find>
D4R_DEVICE Halves<kColumns> LoadRows(Find find) {
  Halves<kColumns> rows;
  D4R_UNROLL for (int t = 0; t < rows.kTiles; ++t) {
    const Chunk chunk = *find(0, 2 * t + Lane() / 16);
    D4R_UNROLL for (int i = 0; i < 4; ++i) rows.tile[t][i] = chunk.pair[i];
  }
  return rows;
}

template <int kColumns, typename Visit>
D4R_DEVICE void VisitRow(const Halves<kColumns>& rows, int /*row*/, Visit visit) {
  D4R_UNROLL for (int t = 0; t < rows.kTiles; ++t) visit(2 * t + Lane() / 16, BitCast<Chunk>(rows.tile[t]));
}

template <int kColumns, typename Find>
D4R_DEVICE void StoreRow(const Halves<kColumns>& rows, int row, Find find) {
  VisitRow(rows, row, [&](int chunk, Chunk values) { *find(chunk) = values; });
}

}  // namespace d4r::tile
