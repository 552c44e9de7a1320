// Products on Hopper: the group multiplies as one, asynchronously, with the Matrix in shared memory.
#pragma once

#include "kernels/tile/nvidia.h"

namespace d4r::tile {

inline constexpr bool kProductsNeedSharedMemory = true;
inline constexpr int kResidentWeightBytes = 150 << 10;
inline constexpr int kMaxGroupsPerBlock = 8;
inline constexpr int kColumnsLoadedAhead = 512;

template <typename Tiles>
D4R_DEVICE void PinAll(Tiles& tiles) {
  D4R_UNROLL for (auto& tile : tiles.tile) { D4R_UNROLL for (auto& element : tile) isa::Pin(element); }
}

// In units of 16 bytes: the address; from bit 16 the step to the next 8 rows; from bit 32, to the next 8
// columns.
template <int kColumns, int kFirst = 0>
D4R_DEVICE uint64_t Descriptor(uint32_t start) {
  return uint64_t{8} << 32 | (start + (kFirst + (kColumns << 16)));
}

// One step along the inner dimension, of 16 halves or 32 bytes, for the columns from kFirst on.
template <bool kAccumulate, int kFirst, int kColumns, typename Word>
D4R_DEVICE void StartColumns(Sums<kColumns>& sums, const Word (&left)[4], uint32_t start) {
  constexpr int kLeft = kColumns - kFirst;
  constexpr int kWidth = kLeft <= 64 || kLeft == 96 ? kLeft : 64;
  isa::Wgmma<kWidth, kAccumulate>(sums.tile + kFirst / kTileColumns, left,
                                  Descriptor<kColumns, kFirst>(start));
  if constexpr (kWidth < kLeft) StartColumns<kAccumulate, kFirst + kWidth>(sums, left, start);
}

template <bool kAccumulate, int kInner, int kColumns>
D4R_DEVICE void StartProduct(Sums<kColumns>& sums, const Halves<kInner>& left,
                             const Matrix<kInner, kColumns>& right) {
  const uint32_t start = isa::SharedOffset(&right) / 16;  // without clusters, it fits the field
  PinAll(left);
  isa::WgmmaFence();
  StartColumns<kAccumulate, 0>(sums, left.tile[0], start);
  D4R_UNROLL for (int step = 1; step < left.kTiles; ++step) {
    StartColumns<true, 0>(sums, left.tile[step], start + 2 * kColumns * step);
  }
  isa::WgmmaCommit();
}

template <bool kAccumulate, int kInner, int kColumns>
D4R_DEVICE void StartProduct(Sums<kColumns>& sums, const Bytes<kInner>& left,
                             const ByteMatrix<kInner, kColumns>& right) {
  const uint32_t start = isa::SharedOffset(&right) / 16;
  PinAll(left);
  isa::WgmmaFence();
  D4R_UNROLL for (int t = 0; t < left.kTiles; t += 2) {
    const uint32_t step[4] = {left.tile[t][0], left.tile[t][1], left.tile[t + 1][0], left.tile[t + 1][1]};
    if (t == 0) {
      StartColumns<kAccumulate, 0>(sums, step, start);
    } else {
      StartColumns<true, 0>(sums, step, start + kColumns * t);
    }
  }
  isa::WgmmaCommit();
}

template <typename... Results>
D4R_DEVICE void Await(Results&... results) {
  isa::WgmmaWait();
  (PinAll(results), ...);
}

// For each block, sums the products of its parts with `*right(block, part)`, in halves. Until AwaitBlocks,
// leave `sums` and `left` alone.
template <bool kAccumulate, int kBlocks, int kParts, int kWidth, typename Right>
D4R_DEVICE void StartProducts(Halves<kWidth> (&sums)[kBlocks], const Halves<kWidth> (&left)[kParts][kBlocks],
                              Right right) {
  constexpr int kSteps = kWidth / kTileColumns;
  D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
    if constexpr (kAccumulate) PinAll(sums[block]);
    D4R_UNROLL for (int part = 0; part < kParts; ++part) PinAll(left[part][block]);
  }
  isa::WgmmaFence();
  D4R_UNROLL for (int step = 0; step < kParts * kSteps; ++step) {
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
      const uint32_t start = isa::SharedOffset(right(block, step / kSteps)) / 16;
      const uint64_t descriptor = Descriptor<kWidth>(start + 2 * kWidth * (step % kSteps));
      const auto& tile = left[step / kSteps][block].tile[step % kSteps];
      if (step == 0) {
        isa::WgmmaInHalves<kAccumulate>(sums[block].tile, tile, descriptor);
      } else {
        isa::WgmmaInHalves<true>(sums[block].tile, tile, descriptor);
      }
    }
  }
  isa::WgmmaCommit();
}

template <int kBlocks, int kWidth>
D4R_DEVICE void AwaitBlocks(Halves<kWidth> (&sums)[kBlocks]) {
  isa::WgmmaWait();
  D4R_UNROLL for (auto& block : sums) PinAll(block);
}

template <int kInner, int kColumns>
D4R_DEVICE Fetched<kInner, kColumns> Fetch(const Matrix<kInner, kColumns>& matrix) {
  const int first = MatrixIndex(Lane() / 8 % 2 * 8, Lane() / 16 * 8 + Lane() % 8, kColumns);
  Fetched<kInner, kColumns> fetched;
  D4R_UNROLL for (int k = 0; k < kInner; k += kTileColumns) {
    D4R_UNROLL for (int n = 0; n < kColumns; n += kTileColumns) {
      isa::LoadBlocks(&matrix.halves[first + MatrixIndex(k, n, kColumns)], fetched.tile[k / 16][n / 16]);
    }
  }
  return fetched;
}

template <typename Find>
D4R_DEVICE void StoreTile(const Half2 (&tile)[4], Find find) {
  isa::StoreBlocks<false>(find(Lane() % kWaveRows, Lane() / kWaveRows), tile);
}

template <int kRows, int kColumns>
D4R_DEVICE void StoreMatrix(Matrix<kRows, kColumns>& matrix, const Halves<kColumns>& rows,
                            int top = WaveInGroup() * kWaveRows) {
  const int first = MatrixIndex(top + Lane() / 8 % 2 * 8, Lane() / 16 * 8 + Lane() % 8, kColumns);
  D4R_UNROLL for (int t = 0; t < rows.kTiles; ++t) {
    isa::StoreBlocks<true>(&matrix.halves[first + MatrixIndex(0, 16 * t, kColumns)], rows.tile[t]);
  }
}

template <int kRows, int kColumns>
D4R_DEVICE void StoreTransposed(Matrix<kColumns, kRows>& matrix, const Halves<kColumns>& rows,
                                int top = WaveInGroup() * kWaveRows) {
  const int first = MatrixIndex(Lane() / 16 * 8, top + Lane() % 16, kRows);
  D4R_UNROLL for (int t = 0; t < rows.kTiles; ++t) {
    isa::StoreBlocks<false>(&matrix.halves[first + MatrixIndex(16 * t, 0, kRows)], rows.tile[t]);
  }
}

D4R_DEVICE void AddTo(Chunk& target, Chunk values) { isa::AddInMemory(target.pair, values.pair); }

D4R_DEVICE void PublishMatrices(int group) {
  isa::AsyncProxyFence();
  isa::GroupBarrier(group);
}

// Copies of weights into shared memory, by the copy engine. An arrival serves one copy after another.
D4R_DEVICE void StartFirstCopy(void* to, DeviceAddress from, int bytes, uint64_t& arrival) {
  if (isa::ThreadIndex() != 0) return;
  isa::InitArrival(arrival);
  isa::AsyncProxyFence();
  isa::BulkCopy(to, from, bytes, arrival);
}
D4R_DEVICE void EndFirstCopies() { isa::BlockBarrier(); }
D4R_DEVICE void AwaitCopy(uint64_t& arrival, int number) { isa::AwaitArrival(arrival, number); }
D4R_DEVICE void StartNextCopy(void* to, DeviceAddress from, int bytes, uint64_t& arrival) {
  if (isa::ThreadIndex() == 0) isa::BulkCopy(to, from, bytes, arrival);
  isa::WaveBarrier();
}

}  // namespace d4r::tile
