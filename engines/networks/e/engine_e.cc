#include "engines/networks/e/engine_e.h"

#include <array>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "engines/network_engine.h"
#include "engines/networks/e/layers.h"
#include "engines/plan/tile_source.h"
#include "kernels/instances/instances.h"

namespace d4r {
namespace {

using e::kLayers;
using e::Layer;

// By level.
constexpr std::array<UpShape, 5> kUps = {
    {{32, 1, 32}, {64, 2, 32}, {128, 2, 64}, {128, 2, 128}, {256, 2, 128}}};

constexpr int kBottom = kUps.size();
// The blocks of PackedWeights: the stem, kLayers, kUps.
constexpr size_t kFirstLayer = 1;
constexpr size_t kFirstUp = kFirstLayer + kLayers.size();

// The weights in halves, then the bias in floats.
std::vector<std::byte> PackLayer(const Layer& layer, const Linear& values) {
  std::vector<uint16_t> halves;
  halves.reserve(values.weight.size());
  for (const float weight : values.weight) halves.push_back(FloatToHalf(weight));
  const size_t bias_bytes = sizeof(float) * values.bias.size();
  std::vector<std::byte> packed(layer.weight_bytes() + bias_bytes);
  std::memcpy(packed.data(), halves.data(), layer.weight_bytes());
  std::memcpy(packed.data() + layer.weight_bytes(), values.bias.data(), bias_bytes);
  return packed;
}

class ViewE final : public StagedView {
 public:
  ViewE(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : StagedView(weights, std::move(temporal)) {
    NameStages();
    const Extent tokens = temporal_->token_grid();
    Resize(tokens);
    // The front stage writes, and the back stage reads, a plane of level 0 while it needs the history.
    arena_.Reserve(levels_[0].narrow, tokens, BytesOf(TokenKind::kNarrow));
    arena_.Reserve(levels_[0].skip, tokens, BytesOf(TokenKind::kHalves));
    arena_.Borrow(temporal_->body_scratch());
    for (int i = 1; i <= kBottom; ++i) {
      Level& level = levels_[i];
      const int skip_channels = i < kBottom ? kUps[i].channels : kLayers.back().inputs;
      arena_.Reserve(level.narrow, level.grid, kUps[i - 1].channels * sizeof(uint16_t));
      arena_.Reserve(level.skip, level.grid, skip_channels * sizeof(uint16_t));
    }
  }

  absl::Status Allocate(Device& device, const TileSource* tiles) override {
    D4R_TRY(StagedView::Allocate(device, tiles));
    for (size_t i = 0; i < kLayers.size(); ++i) {
      tiles_[i] = tiles != nullptr ? tiles->Choose(MakeProduct(i)) : DefaultTile(MakeProduct(i));
    }
    return absl::OkStatus();
  }

  absl::Status Enqueue(Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    D4R_TRY(Validate(temporal_->view(), frame));
    Resize(temporal_->SamplingOf(frame).tokens);
    StageRunner runner(stream, stage_ends);
    temporal_->RunInputs(runner, "E", frame, inputs_);
    temporal_->RunFront(runner, frame, front_weights(), levels_[0].narrow, TokenKind::kNarrow);
    RunBody(runner);
    temporal_->RunBack(runner, frame, back_weights(), levels_[0].skip, TokenKind::kHalves);
    return runner.status();
  }

 private:
  struct Level {
    Extent grid;
    DeviceAddress narrow = 0;  // its input on the way down, then its output on the way up
    DeviceAddress skip = 0;    // at the bottom, the hidden layer
  };

  void Resize(Extent tokens) {
    for (Level& level : levels_) level.grid = std::exchange(tokens, Halved(tokens));
  }

  ProductOp MakeProduct(size_t index) const {
    const Layer& layer = kLayers[index];
    const Level& level = levels_[layer.level];
    ConvolutionTensors tensors = {level.narrow, block_weights(kFirstLayer + index), level.skip};
    if (index + 1 == kLayers.size()) std::swap(tensors.input, tensors.output);
    ProductOp product = ForwardProduct(ConvolutionOf(layer, level.grid), tensors);
    product.bias = tensors.weights + layer.weight_bytes();
    product.relu = 1;
    product.tile = tiles_[index];
    return product;
  }

  void NameStages() {
    stage_names_.insert(stage_names_.end(), {"front", "stem"});
    for (const Layer& layer : kLayers) {
      stage_names_.emplace_back(layer.stage);
      if (layer.level != kBottom) stage_names_.push_back(absl::StrCat("pool", layer.level + 1));
    }
    for (int i = kBottom - 1; i >= 0; --i) stage_names_.push_back(absl::StrCat("up", i));
    stage_names_.emplace_back("back");
  }

  void RunBody(StageRunner& runner) const {
    runner.Run(StemOp{block_weights(0), levels_[0].narrow, levels_[0].skip, levels_[1].skip,
                      levels_[2].narrow, levels_[0].grid});
    for (size_t i = 0; i < kLayers.size(); ++i) {
      const Layer& layer = kLayers[i];
      const Level& level = levels_[layer.level];
      runner.Run(MakeProduct(i));
      if (layer.level == kBottom) continue;
      runner.Run(MaxPoolOp{level.skip, levels_[layer.level + 1].narrow, level.grid, layer.outputs});
    }
    for (int i = kBottom - 1; i >= 0; --i) {
      const Level& level = levels_[i];
      runner.Run(UpOp{block_weights(kFirstUp + i), levels_[i + 1].narrow, level.skip,
                      i > 0 ? level.narrow : level.skip, level.grid, kUps[i]});
    }
  }

  std::array<Level, kBottom + 1> levels_;
  std::array<ProductTile, kLayers.size()> tiles_ = {};  // chosen for the largest output, and good for any
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineE(Device& device, const WeightFile& file) {
  auto engine = std::make_unique<NetworkEngine<ViewE>>(device);
  D4R_TRY(engine->LoadStage(file, "front", {FrontWeights(TokenKind::kNarrow)}));
  D4R_TRY(engine->LoadStage(file, "", {StemWeights()}));
  for (const Layer& layer : kLayers) {
    Linear values(layer.side * layer.side * layer.inputs, layer.outputs);
    D4R_TRY(file.Fill(layer.tensor, values));
    D4R_TRY(engine->LoadBytes(PackLayer(layer, values)));
  }
  for (int level = 0; level < kBottom; ++level) {
    D4R_TRY(engine->LoadStage(file, absl::StrCat("up", level), {UpWeights(kUps[level])}));
  }
  D4R_TRY(engine->LoadStage(file, "back", {BackWeights()}));
  return engine;
}

}  // namespace d4r
