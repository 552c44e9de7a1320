#include "kernels/backends/cpu/packed_weights.h"

#include <cmath>
#include <numbers>

#include "kernels/ops/temporal_ops.h"

namespace d4r::cpu {
namespace {

using Packed = std::vector<float>;

// The layer that computes `count` of the outputs.
Linear Outputs(const Linear& layer, int first, int count) {
  Linear part(layer.inputs, count);
  for (int o = 0; o < count; ++o) {
    if (!layer.bias.empty()) part.bias[o] = layer.bias[first + o];
    for (int i = 0; i < layer.inputs; ++i) part.weight[o * layer.inputs + i] = layer.at(first + o, i);
  }
  return part;
}

// What `count` of the inputs add to the outputs. The first share carries the bias.
Linear Share(const Linear& layer, int first, int count) {
  Linear share(count, layer.outputs);
  if (first == 0 && !layer.bias.empty()) share.bias = layer.bias;
  for (int o = 0; o < layer.outputs; ++o) {
    for (int i = 0; i < count; ++i) share.weight[o * count + i] = layer.at(o, first + i);
  }
  return share;
}

// The sum of two layers, with the inputs of `left` first. Only `right` may have a bias.
Linear Sum(const Linear& left, const Linear& right) {
  Linear sum(left.inputs + right.inputs, right.outputs);
  sum.bias = right.bias;
  for (int o = 0; o < sum.outputs; ++o) {
    for (int i = 0; i < sum.inputs; ++i) {
      sum.weight[o * sum.inputs + i] = i < left.inputs ? left.at(o, i) : right.at(o, i - left.inputs);
    }
  }
  return sum;
}

// `second` after `first`. Only `second` may have a bias.
Linear Compose(const Linear& first, const Linear& second) {
  Linear both(first.inputs, second.outputs);
  both.bias = second.bias;
  for (int o = 0; o < both.outputs; ++o) {
    for (int i = 0; i < both.inputs; ++i) {
      for (int k = 0; k < first.outputs; ++k)
        both.weight[o * both.inputs + i] += second.at(o, k) * first.at(k, i);
    }
  }
  return both;
}

void AppendLayer(const Linear& layer, Packed& packed, float scale = 1) {
  for (int first = 0; first < layer.outputs; first += kPanelOutputs) {
    for (int o = first; o < first + kPanelOutputs; ++o) packed.push_back(scale * layer.bias[o]);
    for (int i = 0; i < layer.inputs; ++i) {
      for (int o = first; o < first + kPanelOutputs; ++o) packed.push_back(scale * layer.at(o, i));
    }
  }
}

void AppendHead(const SwinWeights& block, int head, Packed& packed) {
  const int first = head * kHeadChannels;
  const Linear value = Outputs(block.value, first, kHeadChannels);
  const Linear out = Share(block.out, first, kHeadChannels);
  if (!FoldsValues(block.shape)) AppendLayer(value, packed);

  float table_scale = 1;
  if (block.shape.attention == Attention::kQueryKey) {
    table_scale = std::numbers::log2e_v<float>;
    AppendLayer(Outputs(block.query, first, kHeadChannels), packed,
                table_scale / std::sqrt(float{kHeadChannels}));
    AppendLayer(Outputs(block.key, first, kHeadChannels), packed);
  }
  for (int key = 0; key < kWindowTokens; ++key) {
    for (int query = 0; query < kWindowTokens; ++query) {
      packed.push_back(table_scale * block.table[(head * kWindowTokens + query) * kWindowTokens + key]);
    }
  }
  AppendLayer(FoldsValues(block.shape) ? Compose(value, out) : out, packed);
}

void Append(const SwinWeights& block, Packed& packed) {
  const SwinShape& shape = block.shape;
  for (int first = 0; first < block.merge.inputs; first += shape.merge_from) {
    AppendLayer(Share(block.merge, first, shape.merge_from), packed);
  }
  for (int head = 0; head < shape.heads; ++head) AppendHead(block, head, packed);
  for (int first = 0; first < block.up.outputs; first += kMlpSlice) {
    AppendLayer(Outputs(block.up, first, kMlpSlice), packed);
    AppendLayer(Share(block.down, first, kMlpSlice), packed);
  }
  AppendLayer(block.expand, packed);
}

void Append(const FrontWeights& front, Packed& packed) {
  AppendLayer(front.quad, packed);
  for (int quad = 0; quad < 4; ++quad)
    AppendLayer(Share(front.embed, quad * kFrontHidden, kFrontHidden), packed);
}

void Append(const BackWeights& back, Packed& packed) {
  for (int quad = 0; quad < 4; ++quad) {
    AppendLayer(Sum(Outputs(back.head, quad * kBackWide, kBackWide), back.quad), packed);
  }
  AppendLayer(back.hidden, packed);
  AppendLayer(back.controls, packed);
}

}  // namespace

std::vector<float> PackWeights(const Network& network) {
  Packed packed;
  std::visit([&](const auto& weights) { Append(weights, packed); }, network.kind);
  return packed;
}

}  // namespace d4r::cpu
