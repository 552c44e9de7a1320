// UpOp, compiled for each shape: kernel_list.cmake sets the D4R_UP_ macros. A row takes one place from its
// five loads to its store, and the hidden layer stays in registers.
#include <type_traits>

#include "kernels/gpu/block_math.h"
#include "kernels/gpu/patch_rows.h"
#include "kernels/tile/weight_feed.h"

namespace d4r::gpu {
namespace {

constexpr int kChannels = D4R_UP_CHANNELS;
constexpr int kLayers = D4R_UP_LAYERS;
constexpr int kOutputs = D4R_UP_OUTPUTS;
static_assert(IsValid({kChannels, kLayers, kOutputs}) && (kLayers == 1 || kChannels % kMlpSlice == 0));

// pack_weights.cc writes the same order.
struct Layer {
  tile::Matrix<kChannels, kOutputs> matrix;
  tile::Bias<kOutputs> bias;
};
struct Slice {
  tile::Matrix<kChannels, kMlpSlice> first;
  tile::Matrix<kMlpSlice, kOutputs> second;
  tile::Bias<kMlpSlice> first_bias;
  tile::Bias<kOutputs> second_bias;  // the same in each slice
};
struct Parts : tile::OnePart<std::conditional_t<kLayers == 1, Layer, Slice>> {
  static constexpr int kCount = kLayers == 1 ? 1 : kChannels / kMlpSlice;
};

// Memory bounds the narrow shapes, so they keep many groups on a multiprocessor.
using Feed = tile::WeightFeed<Parts, kOutputs <= 64 ? 4 : 1>;
[[maybe_unused]] constexpr int kBlocksAtOnce = kChannels <= 32 ? 2 : 1;
// The skip comes from device memory and the coarser level from the cache, so the skip is loaded a patch
// ahead.
constexpr bool kLoadAhead = Feed::kResident && kChannels <= 64;

// Left to itself, clang puts off the sums of a wide input, and holds more loads than RDNA has registers for.
constexpr bool kPinSums = kChannels > 128 && tile::kFamily == tile::Family::kRdna;

struct Shared {
  Feed::Storage weights;
};

using Input = tile::Halves<kChannels>;

D4R_DEVICE Input LoadSkip(const UpOp& op, const PatchRows& places) {
  return HalfPlane<kChannels>{op.skip, op.grid.width}.Load(places.x, places.y);
}

D4R_DEVICE void AddCoarser(const UpOp& op, const PatchRows& places, Input& sum) {
  constexpr int kWidth = 32;
  const Extent grid = Halved(op.grid);
  const HalfPlane<kChannels> coarser = {op.coarser, grid.width};
  const int y[2] = {FartherCoarsePlace(places.y, grid.height), places.y >> 1};
  int x[2][tile::kLaneRows];
  D4R_UNROLL for (int row = 0; row < tile::kLaneRows; ++row) {
    x[0][row] = FartherCoarsePlace(places.x[row], grid.width);
    x[1][row] = places.x[row] >> 1;
  }
  D4R_UNROLL for (int first = 0; first < kChannels; first += kWidth) {
    tile::Halves<kWidth> corners[4];
    D4R_UNROLL for (int i = 0; i < 4; ++i) corners[i] = coarser.Load<kWidth>(x[i % 2], y[i / 2], first);
    D4R_UNROLL for (int i = 0; i < 4; ++i) {
      const float share = (i % 2 == 0 ? 0.25F : 0.75F) * (i / 2 == 0 ? 0.25F : 0.75F);
      D4R_UNROLL for (int t = 0; t < corners[i].kTiles; ++t) {
        auto& pairs = sum.tile[first / tile::kTileColumns + t];
        D4R_UNROLL for (int p = 0; p < tile::kTileElements / 2; ++p) {
          pairs[p] = isa::Fma(corners[i].tile[t][p], isa::Pack(share, share), pairs[p]);
          if (kPinSums && i == 3) isa::Conceal(pairs[p]);
        }
      }
    }
  }
}

D4R_DEVICE tile::Halves<kOutputs> ApplyLayers(const Feed& feed, const Input& input) {
  if constexpr (kLayers == 1) {
    const auto& layer = feed.Take<Layer>(0);
    tile::Sums<kOutputs> sums;
    Multiply(sums, input, layer.matrix);
    Await(sums);
    return BiasRelu(sums, layer.bias);
  } else {
    tile::Sums<kOutputs> sums = {};
    const Slice* slice = nullptr;
    Repeat<Parts::kCount, Feed::kResident>([&](int index) {
      slice = &feed.Take<Slice>(index);
      tile::Sums<kMlpSlice> hidden;
      Multiply(hidden, input, slice->first);
      Await(hidden);
      MultiplyAdd(sums, BiasRelu(hidden, slice->first_bias), slice->second);
      Await(sums);
    });
    return BiasRelu(sums, slice->second_bias);
  }
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, D4R_LAUNCH) = Feed::Launch<Shared>();

D4R_KERNEL(D4R_NAME, Feed::kThreads, kBlocksAtOnce)(const UpOp op) {
  const Feed feed(isa::SharedMemory<Shared>().weights, op.weights);
  const int patches = Area(TokenPatches(op.grid));
  // Groups of one block take patches far apart, so that a last, partial round spreads over the chip.
  int patch = tile::GroupInBlock() * isa::BlockCount() + isa::BlockIndex();
  isa::AwaitPreviousKernel();
  if (patch >= patches) return;
  PatchRows places(op.grid, patch);
  Input skip = LoadSkip(op, places);
  D4R_NO_UNROLL while (true) {
    Input input = skip;
    AddCoarser(op, places, input);
    patch += Feed::kGroups * isa::BlockCount();
    const PatchRows next(op.grid, patch);
    if constexpr (kLoadAhead) skip = LoadSkip(op, next);
    HalfPlane<kOutputs>{op.output, op.grid.width}.Store(places, ApplyLayers(feed, input));
    if (!Feed::kResident || patch >= patches) return;
    places = next;
    if constexpr (!kLoadAhead) skip = LoadSkip(op, places);
  }
}

}  // namespace d4r::gpu
