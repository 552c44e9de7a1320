// Engine Q's network on a patch. A wave has a row of 16 places of level 1, and a block of rows for each of
// their four children, so the two finest levels meet in registers. The waves share out the two above.
#pragma once

#include "kernels/gpu/one_pass_patch.h"
#include "kernels/gpu/texel.h"
#include "kernels/tile/layer.h"

namespace d4r::gpu {

// pack_weights.cc writes the same order.
struct PackedOnePass {
  template <int kParts>
  using Layer = tile::Layer<kOnePassWidth, kParts>;

  Layer<1> first;
  Layer<4> down[kCoarseLevels];
  Layer<1> up[kCoarseLevels][4];
  Layer<2> mixed;  // of level 0 and the features
  Layer<2> hidden;
  Layer<1> controls;  // zeros after the last
};

using Rows = tile::Halves<kOnePassWidth>;

// The left and the right of two children.
struct Siblings {
  Rows side[2];
};

// Siblings in shared memory, where they change between a matrix unit's layout and one row for each lane:
// lane 2 r + s has row r of side s. The strides keep both ways free of bank conflicts.
class SiblingExchange {
 public:
  // All but Find wait for the wave's other lanes.
  D4R_DEVICE Rows Load(int side) {
    isa::WaveBarrier();
    return tile::LoadColumns<kOnePassWidth>([&](int row, int chunk) { return Find(side, row, chunk); });
  }

  D4R_DEVICE void Store(int side, const Rows& rows) {
    isa::WaveBarrier();
    StoreColumns(rows, [&](int row, int chunk) { return Find(side, row, chunk); });
  }

  D4R_DEVICE void PutFeatures(const QuadFeatures& named) {
    const auto features = BitCast<FloatsOf<QuadFeatures>>(named);
    isa::WaveBarrier();
    D4R_UNROLL for (int chunk = 0; chunk < kChunks; ++chunk) {
      tile::Chunk own;
      D4R_UNROLL for (int i = 0; i < 4; ++i) {
        own.pair[i] =
            tile::NarrowPair(features.at[ChannelOf(chunk, i)], features.at[ChannelOf(chunk, i) + 1]);
      }
      *Own(chunk) = own;
    }
  }

  D4R_DEVICE ColorControls TakeControls() {
    FloatsOf<ColorControls> controls;
    isa::WaveBarrier();
    D4R_UNROLL for (int chunk = 0; chunk < kChunks; ++chunk) {
      const tile::Chunk own = *Own(chunk);
      D4R_UNROLL for (int i = 0; i < 4; ++i) {
        if (ChannelOf(chunk, i) >= kColorControls) continue;
        const Half2 bounded = isa::Bound(own.pair[i], kLargestControl);
        controls.at[ChannelOf(chunk, i)] = isa::Low(bounded);
        controls.at[ChannelOf(chunk, i) + 1] = isa::High(bounded);
      }
    }
    return BitCast<ColorControls>(controls);
  }

  D4R_DEVICE tile::Chunk* Find(int side, int row, int chunk) {
    return &chunks_[side * kSideStride + chunk * kChunkStride + row];
  }

 private:
  static constexpr int kChunks = kOnePassWidth / 8;
  static constexpr int kChunkStride = tile::kWaveRows;
  static constexpr int kSideStride = kChunks * kChunkStride + 4;

  // The first of a pair.
  D4R_DEVICE static constexpr int ChannelOf(int chunk, int pair) {
    return ChannelOfColumn(tile::kFamily, 8 * chunk + 2 * pair, kOnePassWidth);
  }

  D4R_DEVICE tile::Chunk* Own(int chunk) { return Find(tile::Lane() % 2, tile::Lane() / 2, chunk); }

  tile::Chunk chunks_[kSideStride + kChunks * kChunkStride];
};

// In shared memory.
struct CoarseLevels {
  SiblingExchange level1[2];  // the upper and the lower children of level 2
  SiblingExchange level2;     // on side 0: two rows of 8 places. Side 1 is level 3
};

class OnePassNetwork {
 public:
  // `leader`, modulo the group's waves, is the one that descends to the two coarsest levels.
  D4R_DEVICE OnePassNetwork(const PackedOnePass& weights, SiblingExchange& exchange, CoarseLevels& coarse,
                            int group, uint32_t leader)
      : weights_(weights), exchange_(exchange), coarse_(coarse), group_(group), leader_(leader) {}

  // From the features of the wave's upper quads to their controls. Those of its lower quads go from the
  // exchange to the exchange. The group calls this together, and `coarse` is left alone until all have.
  D4R_DEVICE Siblings Predict(const Siblings& upper_features) const {
    const auto features = [&](int first) {
      Blocks blocks;
      D4R_UNROLL for (int i = 0; i < kBlocks; ++i) {
        blocks.at[i] = first + i < 2 ? upper_features.side[first + i] : exchange_.Load(first + i - 2);
      }
      return blocks;
    };
    // Each result goes on at once: left waiting, the compiler keeps it as floats.
    Blocks level0[4 / kBlocks];
    const auto child = [&](int index) {
      if (index % kBlocks == 0) level0[index / kBlocks] = ApplyToAll<kRelu>(weights_.first, features(index));
      return level0[index / kBlocks].at[index % kBlocks];
    };
    Rows alone[1];
    Apply<kRelu>(alone, weights_.down[0], [&](int /*block*/, int index) { return child(index); });
    const Rows level1 = WithCoarser(alone[0]);

    Siblings upper_controls;
    D4R_UNROLL for (int first = 4 - kBlocks; first >= 0; first -= kBlocks) {
      Blocks informed = level0[first / kBlocks];
      AddLayers(informed.at, weights_.up[0] + first, level1);
      const Blocks mixed = ApplyToAll<kRelu>(weights_.mixed, informed, features(first));
      const Blocks hidden = ApplyToAll<kRelu>(weights_.hidden, informed, mixed);
      const Blocks controls = ApplyToAll<tile::Activation::kNone>(weights_.controls, hidden);
      D4R_UNROLL for (int i = 0; i < kBlocks; ++i) {
        if (first + i < 2) {
          upper_controls.side[first + i] = controls.at[i];
        } else {
          exchange_.Store(first + i - 2, controls.at[i]);
        }
      }
    }
    return upper_controls;
  }

 private:
  static constexpr int kBlocks = tile::kBlocksAtOnce;
  static constexpr auto kRelu = tile::Activation::kRelu;

  // Of that many children, one after another.
  struct Blocks {
    Rows at[kBlocks];
  };

  template <tile::Activation kActivation, int kParts, typename... Inputs>
  D4R_DEVICE static Blocks ApplyToAll(const PackedOnePass::Layer<kParts>& layer, const Inputs&... inputs) {
    const Blocks parts[kParts] = {inputs...};
    Blocks result;
    Apply<kActivation>(result.at, layer, [&](int block, int part) { return parts[part].at[block]; });
    return result;
  }

  D4R_DEVICE Rows WithCoarser(const Rows& level1) const {
    const auto wave = static_cast<uint32_t>(isa::Uniform(tile::WaveInGroup()));
    const auto own = [&](int row, int chunk) {
      return coarse_.level1[wave % 2].Find(row % 2, wave / 2 * 8 + row / 2, chunk);
    };
    isa::GroupBarrier(group_);
    StoreColumns(level1, own);
    isa::GroupBarrier(group_);
    RunCoarsest(wave);
    isa::GroupBarrier(group_);
    return tile::LoadColumns<kOnePassWidth>(own);
  }

  D4R_DEVICE void RunCoarsest(uint32_t wave) const {
    const auto level1 = [&](int child, int row, int chunk) {
      return coarse_.level1[child / 2].Find(child % 2, row, chunk);
    };
    const auto level2 = [&](int row, int chunk) { return coarse_.level2.Find(0, row, chunk); };
    // Level 3 has four places, which the other rows repeat.
    const auto level2_by_child = [&](int child, int row, int chunk) {
      return level2(child / 2 * 8 + row % 4 * 2 + child % 2, chunk);
    };
    const auto level3 = [&](int row, int chunk) { return coarse_.level2.Find(1, row, chunk); };
    if (wave == leader_ % tile::kGroupWaves) {
      StoreColumns(Descend(1, level1), level2);
      isa::WaveBarrier();
      StoreColumns(Descend(2, level2_by_child), level3);
    }
    isa::GroupBarrier(group_);
    Ascend(2, static_cast<int>(wave), tile::LoadColumns<kOnePassWidth>(level3), level2_by_child);
    isa::GroupBarrier(group_);
    Ascend(1, static_cast<int>(wave), tile::LoadColumns<kOnePassWidth>(level2), level1);
  }

  // `find(child, row, chunk)` points into the finer level.
  template <typename Find>
  D4R_DEVICE Rows Descend(int level, Find find) const {
    Rows coarser[1];
    ApplyInWave<kRelu>(coarser, weights_.down[level], [&](int /*block*/, int child) {
      return tile::LoadColumns<kOnePassWidth>([&](int row, int chunk) { return find(child, row, chunk); });
    });
    return coarser[0];
  }

  template <typename Find>
  D4R_DEVICE void Ascend(int level, int child, const Rows& coarser, Find find) const {
    const auto place = [&](int row, int chunk) { return find(child, row, chunk); };
    const Rows informed =
        AddLayerInWave(tile::LoadColumns<kOnePassWidth>(place), weights_.up[level][child], coarser);
    isa::WaveBarrier();
    StoreColumns(informed, place);
  }

  const PackedOnePass& weights_;
  SiblingExchange& exchange_;
  CoarseLevels& coarse_;
  int group_;
  uint32_t leader_;
};

}  // namespace d4r::gpu
