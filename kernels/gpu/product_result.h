// Finishes and stores a wave's 16 rows of a ProductOp's result.
#pragma once

#include "kernels/gpu/product_side.h"

namespace d4r::gpu {

// Where a wave's rows lie in the result.
struct ResultRange {
  int group, part;
  int first_row, first_column;
};

// The wave's own shared memory, where rows become whole cache lines.
using ResultRows = tile::Panel<tile::kWaveRows>;

template <int kColumns>
D4R_DEVICE void AddBiasAndRelu(const ProductOp& op, const ResultRange& range, tile::Sums<kColumns>& sums) {
  if (op.bias != 0) {
    const float* bias = At<const float>(op.bias) + range.group * op.columns();
    D4R_UNROLL for (int t = 0; t < sums.kTiles; ++t) {
      D4R_UNROLL for (int e = 0; e < tile::kTileElements; ++e) {
        const int column = tile::kTileColumns * t + PlaceInTile(tile::kFamily, tile::Lane(), e).column;
        sums.tile[t][e] += bias[Min(range.first_column + column, op.columns() - 1)];
      }
    }
  }
  if (op.relu != 0) ForEach(sums, [](float& sum, int /*lane_row*/) { sum = Max(sum, 0.F); });
}

template <Element kElement>
D4R_DEVICE void PutPair(ResultRows& rows, int row, int column, float first, float second) {
  if constexpr (kElement == Element::kF32) {
    struct alignas(8) Pair {
      float first, second;
    };
    rows.element<Pair>(row, column / 2) = {first, second};
  } else if constexpr (kElement == Element::kF16) {
    rows.element<isa::Half2>(row, column / 2) = isa::Pack(first, second);
  } else if constexpr (kElement == Element::kBf16) {
    rows.element<uint32_t>(row, column / 2) = isa::PackBf16(first, second);
  } else {
#if defined(D4R_TILE_NATIVE_FP8)
    const uint32_t codes = isa::PackFp8(first, second, first, second);
#else
    const uint32_t codes = FloatToFp8(first) | FloatToFp8(second) << 8U;
#endif
    rows.element<uint16_t>(row, column / 2) = static_cast<uint16_t>(codes);
  }
}

// kWholePieces: the result is aligned to 16 bytes throughout.
template <Element kElement, bool kWholePieces, int kColumns>
D4R_DEVICE void StoreResult(const ProductOp& op, const ResultRange& range, const tile::Sums<kColumns>& sums,
                            ResultRows& rows) {
  constexpr int kBytes = BytesOf(kElement);
  constexpr int kRun = sizeof(tile::Piece) / kBytes;
  constexpr int kPass = kRun * tile::kStepPieces < kColumns ? kRun * tile::kStepPieces : kColumns;
  constexpr int kAcross = kPass / kRun;
  constexpr int kLaneRows = tile::kWaveRows * kAcross / tile::kWaveLanes;
  const auto row_of = [](int index) { return (tile::Lane() + index * tile::kWaveLanes) / kAcross; };
  const int piece = tile::Lane() % kAcross;

  const DeviceAddress start = op.result.address + kBytes * (int64_t{range.group} * op.result.group_stride +
                                                            int64_t{range.part} * op.part_stride);
  uint32_t offsets[kLaneRows];
  D4R_UNROLL for (int i = 0; i < kLaneRows; ++i) {
    const uint32_t row = range.first_row + row_of(i);
    offsets[i] = op.result.plain != 0 ? row * op.result.image_stride : op.result.OfPlace(row).offset;
  }

  D4R_UNROLL for (int first = 0; first < kColumns; first += kPass) {
    D4R_UNROLL for (int n = 0; n < kPass && first + n < kColumns; n += tile::kTileColumns) {
      const auto& values = sums.tile[(first + n) / tile::kTileColumns];
      D4R_UNROLL for (int e = 0; e < tile::kTileElements; e += 2) {
        const tile::Place place = PlaceInTile(tile::kFamily, tile::Lane(), e);
        PutPair<kElement>(rows, place.row, n + place.column, values[e], values[e + 1]);
      }
    }
    isa::WaveBarrier();
    const int column = range.first_column + first + piece * kRun;
    const int left = Min(op.columns(), range.first_column + kColumns) - column;
    D4R_UNROLL for (int i = 0; i < kLaneRows; ++i) {
      if (range.first_row + row_of(i) >= op.rows() || left <= 0) continue;
      Bits<kBytes>* to = ElementAt<kBytes>(start, offsets[i] + column);
      if constexpr (kWholePieces) {
        *reinterpret_cast<tile::Piece*>(to) = rows.at(row_of(i), piece);
      } else {
        D4R_NO_UNROLL for (int e = 0; e < Min(left, kRun); ++e) {
          to[e] = rows.element<Bits<kBytes>>(row_of(i), piece * kRun + e);
        }
      }
    }
    isa::WaveBarrier();
  }
}

}  // namespace d4r::gpu
