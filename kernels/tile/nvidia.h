// Rows on NVIDIA's matrix units: a lane holds two of the wave's rows, and four lanes share a row.
#pragma once

#include "kernels/tile/types.h"

namespace d4r::tile {

inline constexpr Family kFamily = Family::kNvidia;
inline constexpr int kLaneRows = 2;

// Which of the lane's rows an element of a tile lies in.
D4R_DEVICE constexpr int LaneRowOf(int element) { return element / 2 % 2; }

D4R_DEVICE Half2 NarrowPair(float low, float high) { return isa::Pack(low, high); }
D4R_DEVICE float WidenHigh(Half2 pair) { return isa::High(pair); }

template <typename Combine>
D4R_DEVICE float CombineAcrossRow(float value, Combine combine) {
  value = combine(value, isa::FromLaneXor<1>(value));
  return combine(value, isa::FromLaneXor<2>(value));
}

D4R_DEVICE void AddProductWithTransposed(float (&sums)[8], const Half2 (&left)[4], const Half2 (&right)[4]) {
  isa::MmaSync(sums, left, right[0], right[2]);
  isa::MmaSync(sums + 4, left, right[1], right[3]);
}

// A tile's four 8x8 blocks: the upper and the lower of its left half, then those of its right half.
template <int kInner, int kColumns>
struct Fetched {
  Half2 tile[kInner / kTileColumns][kColumns / kTileColumns][4];
};

template <int kInner, int kColumns>
D4R_DEVICE void AddProduct(Halves<kColumns>& sums, const Halves<kInner>& left,
                           const Fetched<kInner, kColumns>& right) {
  D4R_UNROLL for (int step = 0; step < left.kTiles; ++step) {
    D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t) {
      const auto& blocks = right.tile[step][t];
      isa::MmaSync(sums.tile[t], left.tile[step], blocks[0], blocks[1]);
      isa::MmaSync(sums.tile[t] + 2, left.tile[step], blocks[2], blocks[3]);
    }
  }
}

// `find(row, chunk)` points at the first or the second Chunk of one of the wave's rows.
template <typename Find>
D4R_DEVICE void LoadTile(Half2 (&tile)[4], Find find) {
  isa::LoadBlocks(find(Lane() % kWaveRows, Lane() / kWaveRows), tile);
}

struct alignas(8) HalfChunk {
  Half2 pair[2];
};

// `find(lane_row, chunk)` points at a Chunk.
template <int kColumns, typename Find>
D4R_DEVICE Halves<kColumns> LoadRows(Find find) {
  Halves<kColumns> rows;
  const int quarter = Lane() % 4;
  D4R_UNROLL for (int row = 0; row < kLaneRows; ++row) {
    D4R_UNROLL for (int block = 0; block < kColumns / 32; ++block) {
      const Chunk chunk = *find(row, 4 * block + quarter);
      D4R_UNROLL for (int i = 0; i < 4; ++i) rows.tile[2 * block + i / 2][i % 2 * 2 + row] = chunk.pair[i];
    }
    if constexpr (kColumns % 32 != 0) {
      const auto rest =
          reinterpret_cast<const HalfChunk*>(find(row, kColumns / 8 - 2 + quarter / 2))[quarter % 2];
      D4R_UNROLL for (int i = 0; i < 2; ++i) rows.tile[kColumns / 16 - 1][2 * i + row] = rest.pair[i];
    }
  }
  return rows;
}

// Calls `visit(chunk, values)` for the lane's share of one of its rows, in whole blocks of 32 channels.
template <int kColumns, typename Visit>
D4R_DEVICE void VisitRow(const Halves<kColumns>& rows, int row, Visit visit) {
  D4R_UNROLL for (int block = 0; block < kColumns / 32; ++block) {
    Chunk chunk;
    D4R_UNROLL for (int i = 0; i < 4; ++i) chunk.pair[i] = rows.tile[2 * block + i / 2][i % 2 * 2 + row];
    visit(4 * block + Lane() % 4, chunk);
  }
}

// Stores one of the lane's rows; `find(chunk)` points at a Chunk.
template <int kColumns, typename Find>
D4R_DEVICE void StoreRow(const Halves<kColumns>& rows, int row, Find find) {
  VisitRow(rows, row, [&](int chunk, Chunk values) { *find(chunk) = values; });
  if constexpr (kColumns % 32 != 0) {
    const int quarter = Lane() % 4;
    const auto& last = rows.tile[kColumns / 16 - 1];
    reinterpret_cast<HalfChunk*>(find(kColumns / 8 - 2 + quarter / 2))[quarter % 2] = {
        {last[row], last[2 + row]}};
  }
}

}  // namespace d4r::tile
