// Dense layers that a wave applies to several blocks of rows. Each weight is read once for all of them, and
// the bias is what the sums start from, so it takes no arithmetic.
#pragma once

#include "kernels/tile/tile.h"

namespace d4r::tile {

// In memory: Sums whose rows are alike, once for each ColumnClass.
template <int kColumns>
struct alignas(kMatrixAlignment) StoredSums {
  struct alignas(16) Four {
    float element[4];
  };
  Four four[kColumns / 8][kColumnClasses];
};

// In memory: from kParts inputs of kWidth channels each, to kWidth channels.
template <int kWidth, int kParts>
struct Layer {
  StoredSums<kWidth> bias;
  Matrix<kTileColumns, kWidth> bias_row;  // the bias again, over rows of zeros
  Matrix<kWidth, kWidth> part[kParts];
};

template <int kColumns>
D4R_DEVICE Sums<kColumns> Load(const StoredSums<kColumns>& stored) {
  Sums<kColumns> sums;
  D4R_UNROLL for (int i = 0; i < kColumns / 8; ++i) {
    const auto four = stored.four[i][ColumnClass(kFamily, Lane())];
    D4R_UNROLL for (int e = 0; e < 4; ++e) sums.tile[i / 2][i % 2 * 4 + e] = four.element[e];
  }
  return sums;
}

// Of a lane. RDNA3's operands are larger, and would spill.
inline constexpr int kBytesFetchedAhead = 64;

// `input(block, part)` gives Halves, and `finish(sums)` makes them. One wave may call this alone.
template <int kBlocks, int kWidth, int kParts, typename Input, typename Finish>
D4R_DEVICE void ApplyInWave(Halves<kWidth> (&results)[kBlocks], const Layer<kWidth, kParts>& layer,
                            Input input, Finish finish) {
  const Sums<kWidth> bias = Load(layer.bias);
  Sums<kWidth> sums[kBlocks];
  Fetched<kWidth, kWidth> weights[kParts];
  constexpr bool kAhead = sizeof weights[0] <= kBytesFetchedAhead;
  D4R_UNROLL for (int part = 0; part < kParts; ++part) {
    if (part == 0 || !kAhead) weights[part] = Fetch(layer.part[part]);
    if (part + 1 < kParts && kAhead) weights[part + 1] = Fetch(layer.part[part + 1]);
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
      if (part == 0) sums[block] = bias;
      AddProduct(sums[block], input(block, part), weights[part]);
    }
  }
  D4R_UNROLL for (int block = 0; block < kBlocks; ++block) results[block] = finish(sums[block]);
}

// How many blocks are worth giving to Apply. With wgmma, a wave reads no weights, and registers are scarcer.
inline constexpr int kBlocksAtOnce = kProductsNeedSharedMemory ? 1 : 2;

// ApplyInWave for all waves of a group together. `input` may apply another layer.
template <int kBlocks, int kWidth, int kParts, typename Input, typename Finish>
D4R_DEVICE void Apply(Halves<kWidth> (&results)[kBlocks], const Layer<kWidth, kParts>& layer, Input input,
                      Finish finish) {
  if constexpr (kProductsNeedSharedMemory) {
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
      Sums<kWidth> sums = {};  // if undefined, ptxas 13.0 drops products that `input` starts meanwhile
      Multiply(sums, input(block, 0), layer.part[0]);
      D4R_UNROLL for (int part = 1; part < kParts; ++part)
          MultiplyAdd(sums, input(block, part), layer.part[part]);
      // A product with ones costs less than loading the bias, and nothing waits for it.
      const Half2 ones = isa::Pack(1, 1);
      MultiplyAdd(sums, Halves<kTileColumns>{{{ones, ones, ones, ones}}}, layer.bias_row);
      Await(sums);
      results[block] = finish(sums);
    }
  } else {
    ApplyInWave(results, layer, input, finish);
  }
}

// In shared memory, where `find(row, chunk)` points at 8 columns of one of the wave's rows. Unlike LoadRows,
// it moves no register.
template <int kColumns, typename Find>
D4R_DEVICE Halves<kColumns> LoadColumns(Find find) {
  Halves<kColumns> rows;
  D4R_UNROLL for (int t = 0; t < rows.kTiles; ++t) {
    LoadTile(rows.tile[t], [&](int row, int chunk) { return find(row, 2 * t + chunk); });
  }
  return rows;
}

template <int kColumns, typename Find>
D4R_DEVICE void StoreColumns(const Halves<kColumns>& rows, Find find) {
  D4R_UNROLL for (int t = 0; t < rows.kTiles; ++t) {
    StoreTile(rows.tile[t], [&](int row, int chunk) { return find(row, 2 * t + chunk); });
  }
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> Relu(const Sums<kColumns>& sums) {
  Halves<kColumns> halves;
  D4R_UNROLL for (int t = 0; t < halves.kTiles; ++t) {
    D4R_UNROLL for (int e = 0; e < kTileElements; e += 2) {
      halves.tile[t][e / 2] = NarrowRelu(sums.tile[t][e], sums.tile[t][e + 1]);
    }
  }
  return halves;
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> ReluOfSum(const Halves<kColumns>& a, const Halves<kColumns>& b) {
  return Zip(a, b, [](Half2 x, Half2 y) { return isa::ReluOfSum(x, y); });
}

}  // namespace d4r::tile
