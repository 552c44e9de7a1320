#include "kernels/gpu/pack_weights.h"

#include <cmath>
#include <numbers>

#include "absl/strings/str_cat.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/packer.h"
#include "kernels/gpu/work_items.h"
#include "kernels/ops/layer_algebra.h"

namespace d4r::gpu {
namespace {

const float* TableOf(const SwinWeights& block, int head) {
  return &block.table[head * kWindowTokens * kWindowTokens];
}

void PackPositionHead(const SwinWeights& block, int head, Packer& packer) {
  const int first = head * kHeadChannels;
  packer.AddTable(TableOf(block, head), kWindowTokens, kWindowTokens);
  packer.AddMatrix(
      Compose(Outputs(block.value, first, kHeadChannels), Share(block.out, first, kHeadChannels)));
}

void PackQueryKeyHead(const SwinWeights& block, int head, Packer& packer) {
  const int channels = block.shape.channels;
  const float query_scale = std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(kHeadChannels));
  packer.AddMatrix(channels, 3 * kHeadChannels, [&](int input, int column) {
    const int output = head * kHeadChannels + column % kHeadChannels;
    if (column < kHeadChannels) return block.value.at(output, input);
    return column < 2 * kHeadChannels ? block.key.at(output, input)
                                      : query_scale * block.query.at(output, input);
  });
  packer.AddTable(TableOf(block, head), kWindowTokens, kWindowTokens, std::numbers::log2e_v<float>);
  packer.AddMatrix(Share(block.out, head * kHeadChannels, kHeadChannels));
}

void PackMlpSlice(const SwinWeights& block, int first, Packer& packer) {
  const int channels = block.shape.channels;
  packer.AddMatrix(Outputs(block.up, first, kMlpSlice), 0.5F);
  packer.AddMatrix(Share(block.down, first, kMlpSlice));
  for (int hidden = first; hidden < first + kMlpSlice; ++hidden) {
    float bias = block.up.bias[hidden];
    for (int c = 0; c < channels; ++c) bias += block.up.at(hidden, c) * block.out.bias[c];
    packer.Add(0.5F * bias);
  }
  for (int c = 0; c < channels; ++c) packer.Add(block.out.bias[c] + block.down.bias[c]);
}

void Pack(const SwinWeights& block, Packer& packer) {
  const SwinShape& shape = block.shape;
  for (int first = 0; first < block.merge.inputs; first += shape.merge_from) {
    packer.AddMatrix(Share(block.merge, first, shape.merge_from));
    packer.AddBias(block.merge);
  }
  const auto pack_head = shape.attention == Attention::kQueryKey ? PackQueryKeyHead : PackPositionHead;
  for (int head = 0; head < shape.heads; ++head) pack_head(block, head, packer);
  for (int first = 0; first < block.up.outputs; first += kMlpSlice) PackMlpSlice(block, first, packer);
  for (int first = 0; first < block.expand.outputs; first += shape.expand_to) {
    const Linear child = Outputs(block.expand, first, shape.expand_to);
    packer.AddMatrix(child);
    packer.AddBias(child);
  }
}

// In the order of fp8_parts.h. FP8 matrices are only cut and rounded: any arithmetic would leave their grid.
void Pack(const Fp8BlockWeights& block, Packer& packer) {
  const Fp8Shape& shape = block.shape;
  const auto add_with_bias = [&](const Linear& layer) {
    packer.AddFp8Matrix(layer);
    packer.AddBias(layer);
  };
  for (int pass = 0; pass < (shape.windows == Windows::kBordered ? 2 : 1); ++pass) {
    for (int first = 0; first < block.merge.inputs; first += shape.merge_from) {
      packer.AddFp8Matrix(Share(block.merge, first, shape.merge_from));
      packer.AddBias(block.merge);
    }
  }
  const int queries = QueriesOf(shape.windows);
  const int keys = KeysOf(shape.windows);
  for (int head = 0; head < shape.heads; ++head) {
    const int first = head * kHeadChannels;
    packer.AddFp8Matrix(shape.channels, 2 * kHeadChannels, [&](int input, int column) {
      return (column < kHeadChannels ? block.value : block.query).at(first + column % kHeadChannels, input);
    });
    packer.AddTable(&block.table[head * queries * keys], queries, keys);
    packer.AddFp8Matrix(Share(block.out, first, kHeadChannels));
    packer.AddBias(block.out);
  }
  for (int first = 0; first < block.up.outputs; first += kMlpSlice) {
    const Linear up = Outputs(block.up, first, kMlpSlice);
    packer.AddFp8Matrix(up);
    packer.AddFp8Matrix(Share(block.down, first, kMlpSlice));
    packer.AddBias(up);
    packer.AddBias(block.down);
  }
  if (shape.predicts != 0) add_with_bias(block.controls);
  for (int first = 0; first < block.expand.outputs; first += shape.expand_to) {
    add_with_bias(Outputs(block.expand, first, shape.expand_to));
  }
}

void Pack(const EmbedWeights& weights, Packer& packer) {
  for (const Linear* layer : {&weights.hidden, &weights.embed}) packer.AddMatrix(*layer);
  for (const Linear* layer : {&weights.hidden, &weights.embed}) packer.AddBias(*layer);
}

// Each tap is loaded by itself, so its channels are ordered by themselves. The taps then lie as one matrix.
void Pack(const StemWeights& stem, Packer& packer) {
  for (int tap = 0; tap < 9; ++tap) packer.AddMatrix(Share(stem.down0, tap * kStemInputs, kStemInputs));
  packer.AddMatrix(stem.down1);
  for (const Linear* layer : {&stem.down0, &stem.down1}) packer.AddBias(*layer);
}

void Pack(const UpWeights& up, Packer& packer) {
  if (up.shape.layers == 1) {
    packer.AddMatrix(up.first);
    return packer.AddBias(up.first);
  }
  for (int first = 0; first < up.shape.channels; first += kMlpSlice) {
    const Linear slice = Outputs(up.first, first, kMlpSlice);
    packer.AddMatrix(slice);
    packer.AddMatrix(Share(up.second, first, kMlpSlice));
    packer.AddBias(slice);
    packer.AddBias(up.second);
  }
}

void Pack(const FrontWeights& front, Packer& packer) {
  packer.AddMatrix(front.quad);
  for (int quad = 0; quad < 4; ++quad) {
    packer.AddMatrix(Share(front.embed, quad * kFrontHidden, kFrontHidden));
  }
  packer.AddBias(front.quad);
  packer.AddBias(front.embed);
}

void Pack(const BackWeights& back, Packer& packer) {
  for (int first = 0; first < back.head.outputs; first += kBackWide) {
    packer.AddMatrix(Outputs(back.head, first, kBackWide));
  }
  for (const Linear* layer : {&back.quad, &back.hidden, &back.controls}) packer.AddMatrix(*layer);
  for (const Linear* layer : {&back.quad, &back.hidden, &back.controls}) packer.AddBias(*layer);
}

// In the order of PackedOnePass.
void Pack(const OnePassWeights& weights, Packer& packer) {
  const auto add = [&](const Linear& layer) { packer.AddLayer(layer, kOnePassWidth); };
  add(weights.first);
  for (const Linear& down : weights.down) add(down);
  for (const Linear& up : weights.up) {
    for (int first = 0; first < up.outputs; first += kOnePassWidth) add(Outputs(up, first, kOnePassWidth));
  }
  add(Sum(weights.mix, weights.again));
  add(weights.hidden);
  add(weights.controls);
}

}  // namespace

absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network, const tile::LaunchInfo& kernel) {
  Packer packer(kernel);
  std::visit([&](const auto& weights) { Pack(weights, packer); }, network.kind);
  std::vector<std::byte> packed = packer.Finish();
  if (packed.size() != kernel.weight_bytes) {
    return absl::FailedPreconditionError(
        absl::StrCat("kernel ", KernelFor(network).c_str(), " reads ", kernel.weight_bytes,
                     " bytes of weights, not ", packed.size(), ": its code object is from another build"));
  }
  return packed;
}

}  // namespace d4r::gpu
