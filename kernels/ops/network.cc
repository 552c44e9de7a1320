#include "kernels/ops/network.h"

#include "kernels/ops/denoise_ops.h"

namespace d4r {
namespace {

void Visit(const std::string& name, Linear& layer, const Network::TensorVisitor& visit) {
  if (!layer.weight.empty()) visit(name + ".weight", {layer.outputs, layer.inputs}, layer.weight);
  if (!layer.bias.empty()) visit(name + ".bias", {layer.outputs}, layer.bias);
}

void Visit(SwinWeights& block, const Network::TensorVisitor& visit) {
  Visit("merge", block.merge, visit);
  Visit("query", block.query, visit);
  Visit("key", block.key, visit);
  Visit("value", block.value, visit);
  visit("table", {block.shape.heads, kWindowTokens, kWindowTokens}, block.table);
  Visit("out", block.out, visit);
  Visit("up", block.up, visit);
  Visit("down", block.down, visit);
  Visit("expand", block.expand, visit);
}

void Visit(Fp8BlockWeights& block, const Network::TensorVisitor& visit) {
  Visit("merge", block.merge, visit);
  Visit("query", block.query, visit);
  Visit("value", block.value, visit);
  visit("table", {block.shape.heads, QueriesOf(block.shape.windows), KeysOf(block.shape.windows)},
        block.table);
  Visit("out", block.out, visit);
  Visit("up", block.up, visit);
  Visit("down", block.down, visit);
  Visit("expand", block.expand, visit);
  Visit("controls", block.controls, visit);
}

void Visit(EmbedWeights& weights, const Network::TensorVisitor& visit) {
  Visit("hidden", weights.hidden, visit);
  Visit("embed", weights.embed, visit);
}

// It joins two stages of the weight file, so its names are whole.
void Visit(StemWeights& stem, const Network::TensorVisitor& visit) {
  Visit("down0.first", stem.down0, visit);
  Visit("down1.first", stem.down1, visit);
}

void Visit(UpWeights& up, const Network::TensorVisitor& visit) {
  Visit("first", up.first, visit);
  Visit("second", up.second, visit);
}

void Visit(FrontWeights& front, const Network::TensorVisitor& visit) {
  Visit("quad", front.quad, visit);
  Visit("embed", front.embed, visit);
}

void Visit(BackWeights& back, const Network::TensorVisitor& visit) {
  Visit("head", back.head, visit);
  Visit("quad", back.quad, visit);
  Visit("hidden", back.hidden, visit);
  Visit("controls", back.controls, visit);
}

void Visit(OnePassWeights& weights, const Network::TensorVisitor& visit) {
  Visit("first", weights.first, visit);
  for (int i = 0; i < kCoarseLevels; ++i) {
    Visit("down." + std::to_string(i), weights.down[i], visit);
    Visit("up." + std::to_string(i), weights.up[i], visit);
  }
  Visit("again", weights.again, visit);
  Visit("mix", weights.mix, visit);
  Visit("hidden", weights.hidden, visit);
  Visit("controls", weights.controls, visit);
}

}  // namespace

SwinWeights::SwinWeights(const SwinShape& shape)
    : shape(shape),
      value(shape.channels, shape.heads * kHeadChannels, /*has_bias=*/false),
      out(shape.heads * kHeadChannels, shape.channels),
      table(static_cast<size_t>(shape.heads) * kWindowTokens * kWindowTokens),
      up(shape.channels, kMlpRatio * shape.channels),
      down(kMlpRatio * shape.channels, shape.channels) {
  if (shape.attention == Attention::kQueryKey) query = key = value;
  if (shape.merge_from != 0) merge = Linear(4 * shape.merge_from, shape.channels);
  if (shape.expand_to != 0) expand = Linear(shape.channels, 4 * shape.expand_to);
}

Fp8BlockWeights::Fp8BlockWeights(const Fp8Shape& shape)
    : shape(shape),
      query(shape.channels, shape.heads * kHeadChannels, /*has_bias=*/false),
      value(query),
      out(shape.heads * kHeadChannels, shape.channels),
      table(static_cast<size_t>(shape.heads) * QueriesOf(shape.windows) * KeysOf(shape.windows)),
      up(shape.channels, kMlpRatio * shape.channels),
      down(kMlpRatio * shape.channels, shape.channels) {
  if (shape.merge_from != 0) merge = Linear(4 * shape.merge_from, shape.channels);
  if (shape.expand_to != 0) expand = Linear(shape.channels, 4 * shape.expand_to);
  if (shape.predicts != 0) controls = Linear(shape.channels, kFilterControls);
}

EmbedWeights::EmbedWeights()
    : hidden(kPixelFeatures, kEmbedHidden), embed(kEmbedHidden, ChannelsOf(TokenKind::kSamples)) {}

StemWeights::StemWeights() : down0(9 * kStemInputs, kStemChannels0), down1(kStemChannels0, kStemChannels1) {}

UpWeights::UpWeights(const UpShape& shape)
    : shape(shape), first(shape.channels, shape.layers == 2 ? shape.channels : shape.outputs) {
  if (shape.layers == 2) second = Linear(shape.channels, shape.outputs);
}

FrontWeights::FrontWeights(TokenKind kind)
    : kind(kind), quad(kQuadFeatures, kFrontHidden), embed(4 * kFrontHidden, ChannelsOf(kind)) {}

BackWeights::BackWeights(TokenKind kind)
    : kind(kind),
      head(ChannelsOf(kind), (kind == TokenKind::kSamples ? 1 : 4) * kBackWide, /*has_bias=*/false),
      quad(kQuadFeatures, kBackWide),
      hidden(kBackWide, kBackNarrow),
      controls(kBackNarrow, kQuadControls) {}

OnePassWeights::OnePassWeights()
    : first(kQuadFeatures, kOnePassWidth),
      again(first),
      mix(kOnePassWidth, kOnePassWidth, /*has_bias=*/false),
      hidden(2 * kOnePassWidth, kOnePassWidth),
      controls(kOnePassWidth, kColorControls) {
  for (Linear& layer : down) layer = Linear(4 * kOnePassWidth, kOnePassWidth);
  for (Linear& layer : up) layer = Linear(kOnePassWidth, 4 * kOnePassWidth);
}

bool OnePassWeights::IsSlim() const {
  for (const Linear* layer : {&down[0], &mix, &hidden}) {
    for (size_t i = 0; i < layer->weight.size(); ++i) {
      if (i % kOnePassWidth >= kSlimWidth && layer->weight[i] != 0) return false;
    }
  }
  return true;
}

void Network::ForEachTensor(const TensorVisitor& visit) {
  std::visit([&](auto& weights) { Visit(weights, visit); }, kind);
}

}  // namespace d4r
