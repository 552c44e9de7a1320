// StemOp. A row takes one place of level 2 and the 4x4 tokens under it, so both poolings stay in its
// registers. The taps that neighbours share come from the first-level cache.
#include "kernels/gpu/patch_rows.h"
#include "kernels/tile/weight_feed.h"

namespace d4r::gpu {
namespace {

using tile::kLaneRows;

// pack_weights.cc writes the same order.
struct Weights {
  tile::Matrix<9 * kStemInputs, kStemChannels0> down0;
  tile::Matrix<kStemChannels0, kStemChannels1> down1;
  tile::Bias<kStemChannels0> down0_bias;
  tile::Bias<kStemChannels1> down1_bias;
};

using Feed = tile::WeightFeed<tile::OnePart<Weights>, 1>;

struct Shared {
  Feed::Storage weights;
};

// Zeroes each of the lane's rows for which `keep(lane_row)` is false.
template <int kColumns, typename Keep>
D4R_DEVICE void KeepRows(tile::Halves<kColumns>& rows, Keep keep) {
  D4R_UNROLL for (auto& pairs : rows.tile) {
    D4R_UNROLL for (int i = 0; i < tile::kTileElements / 2; ++i) {
      pairs[i] = BitCast<tile::Half2>(keep(tile::LaneRowOf(2 * i)) ? BitCast<uint32_t>(pairs[i]) : 0U);
    }
  }
}

// Nothing is negative after ReLU, so a pooling starts from zeros, and a zero stands for a missing place.
template <int kColumns>
D4R_DEVICE void Pool(tile::Halves<kColumns>& largest, tile::Halves<kColumns> values,
                     const PatchRows& places) {
  KeepRows(values, [&](int row) { return places.inside[row]; });
  largest = Zip(largest, values, [](tile::Half2 a, tile::Half2 b) { return isa::Max(a, b); });
}

D4R_DEVICE PatchRows Children(PatchRows places, int child, Extent finer) {
  const int y = 2 * places.y + child / 2;
  places.y = Min(y, finer.height - 1);
  D4R_UNROLL for (int row = 0; row < kLaneRows; ++row) {
    const int x = 2 * places.x[row] + child % 2;
    places.x[row] = Min(x, finer.width - 1);
    places.inside[row] = places.inside[row] && x == places.x[row] && y == places.y;
  }
  return places;
}

// The 4x4 tokens that the four children of a place of level 1 read.
class Footprint {
 public:
  D4R_DEVICE Footprint(const StemOp& op, const PatchRows& level1) : op_(op), level1_(level1) {}

  D4R_DEVICE void LoadLine(int v) {
    const int y = 2 * level1_.y + v - 1;
    const int nearest_y = Clamp(y, 0, op_.grid.height - 1);
    D4R_UNROLL for (int u = 0; u < 4; ++u) {
      int nearest_x[kLaneRows];
      D4R_UNROLL for (int row = 0; row < kLaneRows; ++row) {
        nearest_x[row] = Clamp(X(row, u), 0, op_.grid.width - 1);
      }
      tokens_[v][u] = HalfPlane<kStemInputs>{op_.tokens, op_.grid.width}.Load(nearest_x, nearest_y);
      KeepRows(tokens_[v][u], [&](int row) { return y == nearest_y && X(row, u) == nearest_x[row]; });
    }
  }

  D4R_DEVICE tile::Halves<9 * kStemInputs> TapsOf(int child) const {
    tile::Halves<9 * kStemInputs> taps;
    D4R_UNROLL for (int tap = 0; tap < 9; ++tap) {
      SetColumns(taps, tap * kStemInputs, tokens_[child / 2 + tap / 3][child % 2 + tap % 3]);
    }
    return taps;
  }

 private:
  D4R_DEVICE int X(int row, int u) const { return 2 * level1_.x[row] + u - 1; }

  const StemOp& op_;
  const PatchRows& level1_;
  tile::Halves<kStemInputs> tokens_[4][4];
};

// Stores skip0, and returns it pooled.
D4R_DEVICE tile::Halves<kStemChannels0> Down0(const StemOp& op, const Weights& weights,
                                              const PatchRows& level1) {
  Footprint footprint(op, level1);
  D4R_UNROLL for (int line = 0; line < 3; ++line) footprint.LoadLine(line);
  tile::Halves<kStemChannels0> pooled = {};
  D4R_UNROLL for (int child = 0; child < 4; ++child) {
    if (child == 2) footprint.LoadLine(3);
    const auto taps = footprint.TapsOf(child);
    tile::Sums<kStemChannels0> sums;
    Multiply(sums, taps, weights.down0);
    Await(sums);
    const auto values = BiasRelu(sums, weights.down0_bias);
    const PatchRows level0 = Children(level1, child, op.grid);
    HalfPlane<kStemChannels0>{op.skip0, op.grid.width}.Store(level0, values);
    Pool(pooled, values, level0);
  }
  return pooled;
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, stem_launch) = Feed::Launch<Shared>();

// mma.sync keeps the 3x3 layer in registers too.
D4R_KERNEL(stem, Feed::kThreads, tile::kProductsNeedSharedMemory ? 4 : 2)(const StemOp op) {
  const auto& weights = Feed(isa::SharedMemory<Shared>().weights, op.weights).Take<Weights>(0);
  const Extent grid1 = Halved(op.grid);
  const Extent grid2 = Halved(grid1);
  isa::AwaitPreviousKernel();
  D4R_NO_UNROLL for (int patch = isa::BlockIndex(); patch < Area(TokenPatches(grid2));
                     patch += isa::BlockCount()) {
    const PatchRows level2(grid2, patch);
    tile::Halves<kStemChannels1> pooled = {};
    D4R_NO_UNROLL for (int child = 0; child < 4; ++child) {
      const PatchRows level1 = Children(level2, child, grid1);
      const auto input = Down0(op, weights, level1);
      tile::Sums<kStemChannels1> sums;
      Multiply(sums, input, weights.down1);
      Await(sums);
      const auto values = BiasRelu(sums, weights.down1_bias);
      HalfPlane<kStemChannels1>{op.skip1, grid1.width}.Store(level1, values);
      Pool(pooled, values, level1);
    }
    HalfPlane<kStemChannels1>{op.pooled, grid2.width}.Store(level2, pooled);
  }
}

}  // namespace d4r::gpu
