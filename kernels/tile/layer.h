// Dense layers that a wave applies to several blocks of rows. Each weight is read once for all of them.
//
// On RDNA the sums are floats that start from the bias, so it takes no arithmetic. On NVIDIA they are halves,
// which take half the registers, and the instruction that rectifies them adds the bias.
#pragma once

#include <type_traits>

#include "kernels/tile/tile.h"

namespace d4r::tile {

inline constexpr bool kLayersSumInHalves = kFamily == Family::kNvidia;

// In memory: one row, in channel order.
template <int kColumns>
struct FloatBias {
  struct alignas(16) Four {
    float element[4];
  };
  Four four[kColumns / 4];
};

// In memory: from kParts inputs of kWidth channels each, to kWidth channels.
template <int kWidth, int kParts>
struct Layer {
  std::conditional_t<kLayersSumInHalves, Bias<kWidth>, FloatBias<kWidth>> bias;
  Matrix<kWidth, kWidth> part[kParts];
};

enum class Activation : uint8_t { kNone, kRelu };

// Of a lane. RDNA3's operands are larger, and would spill.
inline constexpr int kBytesFetchedAhead = 64;

// How many blocks are worth giving to Apply. With wgmma, a wave reads no weights, but waits once for all.
inline constexpr int kBlocksAtOnce = kProductsNeedSharedMemory ? 4 : 2;

template <int kColumns>
D4R_DEVICE Halves<kColumns> ReluOfSum(const Halves<kColumns>& a, const Halves<kColumns>& b) {
  return Zip(a, b, [](Half2 x, Half2 y) { return isa::ReluOfSum(x, y); });
}

namespace layer_detail {

template <int kColumns>
D4R_DEVICE Sums<kColumns> StartSums(const FloatBias<kColumns>& bias) {
  const auto* own = bias.four + PlaceInTile(Family::kRdna, Lane(), 0).column / 4;
  Sums<kColumns> sums;
  D4R_UNROLL for (int i = 0; i < kColumns / 8; ++i) {
    const auto four = own[i / 2 * 4 + i % 2];
    D4R_UNROLL for (int e = 0; e < 4; ++e) sums.tile[i / 2][i % 2 * 4 + e] = four.element[e];
  }
  return sums;
}

template <int kColumns>
D4R_DEVICE Halves<kColumns> StartSums(const Bias<kColumns>& /*bias*/) {
  return {};
}

template <Activation kActivation, int kColumns>
D4R_DEVICE Halves<kColumns> Activate(const Sums<kColumns>& sums, const FloatBias<kColumns>& /*bias*/) {
  const Halves<kColumns> halves = Narrow(sums);
  if constexpr (kActivation == Activation::kNone) return halves;
  return Zip(halves, {}, [](Half2 x, Half2 zero) { return isa::Max(x, zero); });
}

template <Activation kActivation, int kColumns>
D4R_DEVICE Halves<kColumns> Activate(const Halves<kColumns>& sums, const Halves<kColumns>& bias) {
  return kActivation == Activation::kRelu ? ReluOfSum(sums, bias) : sums + bias;
}

template <Activation kActivation, int kColumns>
D4R_DEVICE Halves<kColumns> Activate(const Halves<kColumns>& sums, const Bias<kColumns>& bias) {
  return Activate<kActivation>(sums, Load(bias));
}

}  // namespace layer_detail

// `input(block, part)` gives Halves. One wave may call this alone.
template <Activation kActivation, int kBlocks, int kWidth, int kParts, typename Input>
D4R_DEVICE void ApplyInWave(Halves<kWidth> (&results)[kBlocks], const Layer<kWidth, kParts>& layer,
                            Input input) {
  auto start = layer_detail::StartSums(layer.bias);
  decltype(start) sums[kBlocks];
  Fetched<kWidth, kWidth> weights[kParts];
  constexpr bool kAhead = sizeof weights[0] <= kBytesFetchedAhead;
  D4R_UNROLL for (int part = 0; part < kParts; ++part) {
    if (part == 0 || !kAhead) weights[part] = Fetch(layer.part[part]);
    if (part + 1 < kParts && kAhead) weights[part + 1] = Fetch(layer.part[part + 1]);
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
      if (part == 0) sums[block] = start;
      AddProduct(sums[block], input(block, part), weights[part]);
    }
  }
  D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
    results[block] = layer_detail::Activate<kActivation>(sums[block], layer.bias);
  }
}

// ApplyInWave for all waves of a group together. `input` may apply another layer.
template <Activation kActivation, int kBlocks, int kWidth, int kParts, typename Input>
D4R_DEVICE void Apply(Halves<kWidth> (&results)[kBlocks], const Layer<kWidth, kParts>& layer, Input input) {
  if constexpr (kProductsNeedSharedMemory) {
    Halves<kWidth> inputs[kParts][kBlocks];
    D4R_UNROLL for (int part = 0; part < kParts; ++part) {
      D4R_UNROLL for (int block = 0; block < kBlocks; ++block) inputs[part][block] = input(block, part);
    }
    Halves<kWidth> sums[kBlocks] = {};
    StartProducts<false>(sums, inputs, [&](int /*block*/, int part) { return &layer.part[part]; });
    const Halves<kWidth> bias = Load(layer.bias);
    AwaitBlocks(sums);
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
      results[block] = layer_detail::Activate<kActivation>(sums[block], bias);
    }
  } else {
    ApplyInWave<kActivation>(results, layer, input);
  }
}

// The ReLU of `rows` plus what a layer makes of `input`. One wave may call this alone.
template <int kWidth>
D4R_DEVICE Halves<kWidth> AddLayerInWave(Halves<kWidth> rows, const Layer<kWidth, 1>& layer,
                                         const Halves<kWidth>& input) {
  if constexpr (kLayersSumInHalves) {
    AddProduct(rows, input, Fetch(layer.part[0]));
    return layer_detail::Activate<Activation::kRelu>(rows, layer.bias);
  } else {
    Halves<kWidth> share[1];
    ApplyInWave<Activation::kNone>(share, layer, [&](int /*block*/, int /*part*/) { return input; });
    return ReluOfSum(rows, share[0]);
  }
}

// AddLayerInWave for all waves of a group together, with a layer for each block.
template <int kBlocks, int kWidth>
D4R_DEVICE void AddLayers(Halves<kWidth> (&rows)[kBlocks], const Layer<kWidth, 1>* layers,
                          const Halves<kWidth>& input) {
  if constexpr (kProductsNeedSharedMemory) {
    Halves<kWidth> inputs[1][kBlocks];
    Halves<kWidth> biases[kBlocks];
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) inputs[0][block] = input;
    StartProducts<true>(rows, inputs, [&](int block, int /*part*/) { return layers[block].part; });
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) biases[block] = Load(layers[block].bias);
    AwaitBlocks(rows);
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) rows[block] =
        ReluOfSum(rows[block], biases[block]);
  } else {
    D4R_UNROLL for (int block = 0; block < kBlocks; ++block) {
      rows[block] = AddLayerInWave(rows[block], layers[block], input);
    }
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

}  // namespace d4r::tile
