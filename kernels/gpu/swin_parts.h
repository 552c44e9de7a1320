// A Swin block's packed weights, as the kernel reads them. pack_weights.cc writes the same order.
#pragma once

#include <type_traits>

#include "kernels/gpu/work_items.h"
#include "kernels/tile/tile.h"

namespace d4r::gpu {

template <SwinShape kShape>
struct SwinParts {
  static constexpr int kChannels = kShape.channels;
  static constexpr bool kQueryKey = kShape.attention == Attention::kQueryKey;
  // Any valid width where the block neither merges nor expands.
  static constexpr int kFiner = kShape.merge_from != 0  ? kShape.merge_from
                                : kShape.expand_to != 0 ? kShape.expand_to
                                                        : 32;

  // A bias that a sum needs once is repeated in each of its parts, and taken from one.
  struct Merge {
    tile::Matrix<kFiner, kChannels> child;
    tile::Bias<kChannels> bias;
  };
  struct QueryKeyHead {
    tile::Matrix<kChannels, 3 * kHeadChannels>
        project;  // value, key, query; scores come out in powers of two
    tile::StoredHalves<kWindowTokens> table;
    tile::Matrix<kHeadChannels, kChannels> out;
  };
  // A fixed table commutes with the value projection, so all heads mix the same tokens and project
  // afterwards.
  struct PositionHead {
    tile::StoredHalves<kWindowTokens> table;
    tile::Matrix<kChannels, kChannels> value_and_out;
  };
  using Head = std::conditional_t<kQueryKey, QueryKeyHead, PositionHead>;
  // The attention's bias is put off to the end of the block, and up_bias makes up for it.
  struct MlpSlice {
    tile::Matrix<kChannels, kMlpSlice> up;  // halved, as is its bias
    tile::Matrix<kMlpSlice, kChannels> down;
    tile::Bias<kMlpSlice> up_bias;
    tile::Bias<kChannels> out_and_down_bias;
  };
  struct Expand {
    tile::Matrix<kChannels, kFiner> child;
    tile::Bias<kFiner> bias;
  };

  static constexpr int kSlices = kMlpRatio * kChannels / kMlpSlice;
  static constexpr int kFirstHead = kShape.merge_from != 0 ? 4 : 0;
  static constexpr int kFirstSlice = kFirstHead + kShape.heads;
  static constexpr int kFirstExpand = kFirstSlice + kSlices;
  static constexpr int kCount = kFirstExpand + (kShape.expand_to != 0 ? 4 : 0);
  static constexpr int kLargest = sizeof(Head) > sizeof(MlpSlice) ? sizeof(Head) : sizeof(MlpSlice);
  static_assert(kLargest >= sizeof(Merge) && kLargest >= sizeof(Expand));

  D4R_INLINE static constexpr int Offset(int index) {
    int offset = 0;
    const auto skip = [&](int count, int bytes) {
      const int skipped = index < count ? index : count;
      offset += skipped * bytes;
      index -= skipped;
    };
    skip(kFirstHead, sizeof(Merge));
    skip(kShape.heads, sizeof(Head));
    skip(kSlices, sizeof(MlpSlice));
    skip(4, sizeof(Expand));
    return offset;
  }
};

}  // namespace d4r::gpu
