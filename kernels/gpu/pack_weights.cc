#include "kernels/gpu/pack_weights.h"

#include <cmath>
#include <numbers>
#include <span>

#include "absl/strings/str_cat.h"
#include "kernels/gpu/launch.h"
#include "kernels/gpu/work_items.h"
#include "kernels/ops/layer_algebra.h"
#include "kernels/ops/scalar.h"

namespace d4r::gpu {
namespace {

// Writes what tile/types.h declares, with the padding that the kernel's structs have.
class Packer {
 public:
  explicit Packer(tile::Family family) : family_(family) {}

  // `weight(input, output)` counts from 0.
  void AddMatrix(int inputs, int outputs, const std::function<float(int, int)>& weight) {
    Align();
    const size_t start = halves_.size();
    halves_.resize(start + static_cast<size_t>(inputs) * outputs);
    for (int k = 0; k < inputs; ++k) {
      for (int n = 0; n < outputs; ++n) {
        halves_[start + tile::MatrixIndex(k, n, outputs)] =
            FloatToHalf(weight(ChannelOfColumn(family_, k, inputs), ChannelOfColumn(family_, n, outputs)));
      }
    }
  }

  void AddMatrix(const Linear& layer, float scale = 1) {
    AddMatrix(layer.inputs, layer.outputs,
              [&](int input, int output) { return scale * layer.at(output, input); });
  }

  void Add(float value) { halves_.push_back(FloatToHalf(value)); }

  void AddBias(const Linear& layer) {
    for (const float value : layer.bias) Add(value);
  }

  // Its columns are tokens, which keep their order.
  void AddTable(const float* table, float scale) {
    Align();
    for (int top = 0; top < kWindowTokens; top += tile::kWaveRows) {
      for (int left = 0; left < kWindowTokens; left += tile::kTileColumns) {
        for (int i = 0; i < tile::kWaveLanes * tile::kTileElements; ++i) {
          const tile::Place place = PlaceInTile(family_, i / tile::kTileElements, i % tile::kTileElements);
          Add(scale * table[(top + place.row) * kWindowTokens + left + place.column]);
        }
      }
    }
  }

  std::vector<std::byte> Finish() {
    Align();
    const auto bytes = std::as_bytes(std::span(halves_));
    return {bytes.begin(), bytes.end()};
  }

 private:
  void Align() {
    while (halves_.size() * sizeof(uint16_t) % tile::kMatrixAlignment != 0) halves_.push_back(0);
  }

  tile::Family family_;
  std::vector<uint16_t> halves_;
};

const float* TableOf(const SwinWeights& block, int head) {
  return &block.table[head * kWindowTokens * kWindowTokens];
}

void PackPositionHead(const SwinWeights& block, int head, Packer& packer) {
  const int first = head * kHeadChannels;
  packer.AddTable(TableOf(block, head), 1);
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
  packer.AddTable(TableOf(block, head), std::numbers::log2e_v<float>);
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

void Pack(const FrontWeights& front, Packer& packer) {
  packer.AddMatrix(front.quad);
  for (int quad = 0; quad < 4; ++quad) {
    packer.AddMatrix(Share(front.embed, quad * kFrontHidden, kFrontHidden));
  }
  packer.AddBias(front.quad);
  packer.AddBias(front.embed);
}

void Pack(const BackWeights& back, Packer& packer) {
  for (int quad = 0; quad < 4; ++quad) {
    packer.AddMatrix(Outputs(back.head, quad * kBackWide, kBackWide));
  }
  for (const Linear* layer : {&back.quad, &back.hidden, &back.controls}) packer.AddMatrix(*layer);
  for (const Linear* layer : {&back.quad, &back.hidden, &back.controls}) packer.AddBias(*layer);
}

}  // namespace

absl::StatusOr<std::vector<std::byte>> PackWeights(const Network& network, const tile::LaunchInfo& kernel) {
  Packer packer(kernel.family);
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
