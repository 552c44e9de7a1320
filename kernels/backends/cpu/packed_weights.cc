#include "kernels/backends/cpu/packed_weights.h"

#include <cmath>
#include <numbers>

#include "kernels/backends/cpu/batch.h"
#include "kernels/base/fp8.h"
#include "kernels/ops/layer_algebra.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r::cpu {
namespace {

using Packed = std::vector<float>;

void AppendLayer(const Linear& layer, Packed& packed, float scale = 1) {
  for (int first = 0; first < layer.outputs; first += kPanelOutputs) {
    for (int o = first; o < first + kPanelOutputs; ++o) packed.push_back(scale * layer.bias[o]);
    for (int i = 0; i < layer.inputs; ++i) {
      for (int o = first; o < first + kPanelOutputs; ++o) packed.push_back(scale * layer.at(o, i));
    }
  }
}

// Where windows are smaller than a batch, each gets the table.
void AppendTable(const float* table, int queries, int keys, Packed& packed, float scale = 1) {
  for (int key = 0; key < keys; ++key) {
    for (int item = 0; item < kBatch; ++item) packed.push_back(scale * table[item % queries * keys + key]);
  }
}

void AppendMerge(const Linear& merge, Packed& packed) {
  for (int first = 0; first < merge.inputs; first += merge.inputs / 4) {
    AppendLayer(Share(merge, first, merge.inputs / 4), packed);
  }
}

void AppendMlp(const Linear& up, const Linear& down, Packed& packed, float up_scale = 1) {
  for (int first = 0; first < up.outputs; first += kMlpSlice) {
    AppendLayer(Outputs(up, first, kMlpSlice), packed, up_scale);
    AppendLayer(Share(down, first, kMlpSlice), packed);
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
  AppendTable(&block.table[head * kWindowTokens * kWindowTokens], kWindowTokens, kWindowTokens, packed,
              table_scale);
  AppendLayer(FoldsValues(block.shape) ? Compose(value, out) : out, packed);
}

void Append(const SwinWeights& block, Packed& packed) {
  AppendMerge(block.merge, packed);
  for (int head = 0; head < block.shape.heads; ++head) AppendHead(block, head, packed);
  AppendMlp(block.up, block.down, packed);
  AppendLayer(block.expand, packed);
}

Linear Rounded(Linear layer) {
  for (float& weight : layer.weight) weight = RoundToFp8(weight);
  return layer;
}

void Append(const Fp8BlockWeights& block, Packed& packed) {
  const int queries = QueriesOf(block.shape.windows);
  const int keys = KeysOf(block.shape.windows);
  AppendMerge(Rounded(block.merge), packed);
  for (int head = 0; head < block.shape.heads; ++head) {
    const int first = head * kHeadChannels;
    AppendLayer(Rounded(Outputs(block.value, first, kHeadChannels)), packed);
    AppendLayer(Rounded(Outputs(block.query, first, kHeadChannels)), packed);
    AppendTable(&block.table[head * queries * keys], queries, keys, packed);
    AppendLayer(Rounded(Share(block.out, first, kHeadChannels)), packed);
  }
  AppendMlp(Rounded(block.up), Rounded(block.down), packed, /*up_scale=*/2);
  AppendLayer(Rounded(block.controls), packed);
  AppendLayer(Rounded(block.expand), packed);
}

void Append(const EmbedWeights& weights, Packed& packed) {
  AppendLayer(weights.hidden, packed);
  AppendLayer(weights.embed, packed);
}

void Append(const StemWeights& stem, Packed& packed) {
  for (int line = 0; line < 3; ++line)
    AppendLayer(Share(stem.down0, line * 3 * kStemInputs, 3 * kStemInputs), packed);
  AppendLayer(stem.down1, packed);
}

void Append(const UpWeights& up, Packed& packed) {
  AppendLayer(up.first, packed);
  AppendLayer(up.second, packed);
}

void Append(const FrontWeights& front, Packed& packed) {
  AppendLayer(front.quad, packed);
  for (int quad = 0; quad < 4; ++quad)
    AppendLayer(Share(front.embed, quad * kFrontHidden, kFrontHidden), packed);
}

void Append(const BackWeights& back, Packed& packed) {
  for (int quad = 0; quad < 4; ++quad) {
    const int first = back.kind == TokenKind::kSamples ? 0 : quad * kBackWide;
    AppendLayer(Sum(Outputs(back.head, first, kBackWide), back.quad), packed);
  }
  AppendLayer(back.hidden, packed);
  AppendLayer(back.controls, packed);
}

void Append(const OnePassWeights& weights, Packed& packed) {
  const int quad_width = weights.IsSlim() ? kSlimWidth : kOnePassWidth;
  const auto width_of = [&](int level) { return level == 0 ? quad_width : kOnePassWidth; };
  packed.push_back(static_cast<float>(quad_width));
  AppendLayer(Outputs(weights.first, 0, quad_width), packed);
  for (int level = 0; level < kCoarseLevels; ++level) {
    for (int child = 0; child < 4; ++child)
      AppendLayer(Share(weights.down[level], child * kOnePassWidth, width_of(level)), packed);
  }
  for (int level = kCoarseLevels - 1; level >= 0; --level) {
    for (int child = 0; child < 4; ++child)
      AppendLayer(Outputs(weights.up[level], child * kOnePassWidth, width_of(level)), packed);
  }
  AppendLayer(Outputs(Sum(Share(weights.mix, 0, quad_width), weights.again), 0, quad_width), packed);
  AppendLayer(Sum(Share(weights.hidden, kOnePassWidth, quad_width), Share(weights.hidden, 0, quad_width)),
              packed);
  AppendLayer(weights.controls, packed);
}

}  // namespace

std::vector<float> PackWeights(const Network& network) {
  Packed packed;
  std::visit([&](const auto& weights) { Append(weights, packed); }, network.kind);
  return packed;
}

}  // namespace d4r::cpu
