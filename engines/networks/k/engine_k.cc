#include "engines/networks/k/engine_k.h"

#include <array>

#include "engines/network_engine.h"

namespace d4r {
namespace {

using enum Attention;

struct Block {
  const char* name;
  int level;
  int shift;
  SwinShape shape;
};

constexpr int kLevels = 6;

// Decoder windows lie across the seams of the encoder's.
constexpr std::array<Block, 11> kBlocks = {{
    // name, level, shift, {channels, heads, attention, merge_from, expand_to}
    {"enc0", 0, 4, {32, 2, kPosition, 0, 0}},
    {"enc1", 1, 4, {64, 2, kPosition, 32, 0}},
    {"enc2", 2, 4, {64, 2, kQueryKey, 64, 0}},
    {"enc3", 3, 4, {96, 4, kQueryKey, 64, 0}},
    {"enc4", 4, 4, {128, 4, kQueryKey, 96, 0}},
    {"dec5", 5, 0, {160, 8, kQueryKey, 128, 128}},
    {"dec4", 4, 0, {128, 4, kQueryKey, 0, 96}},
    {"dec3", 3, 0, {96, 4, kQueryKey, 0, 64}},
    {"dec2", 2, 0, {64, 2, kQueryKey, 0, 64}},
    {"dec1", 1, 0, {64, 2, kQueryKey, 0, 32}},
    {"dec0", 0, 0, {32, 2, kPosition, 0, 0}},
}};

class ViewK final : public StagedView {
 public:
  ViewK(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : StagedView(weights, std::move(temporal)) {
    stage_names_.emplace_back("front");
    for (const Block& block : kBlocks) stage_names_.emplace_back(block.name);
    stage_names_.emplace_back("back");
    // Blocks work in place, so a level needs one plane: the encoder's output, to which the decoder adds.
    Resize(temporal_->token_grid());
    for (int level = 0; level < kLevels; ++level) {
      arena_.Reserve(levels_[level].tokens, levels_[level].grid,
                     kBlocks[level].shape.channels * sizeof(uint16_t));
    }
  }

  absl::Status Enqueue(Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    D4R_TRY(Validate(temporal_->view(), frame));
    Resize(temporal_->SamplingOf(frame).tokens);
    StageRunner runner(stream, stage_ends);
    temporal_->RunInputs(runner, "K", frame, inputs_);
    temporal_->RunFront(runner, frame, front_weights(), levels_[0].tokens, TokenKind::kHalves);
    for (size_t i = 0; i < kBlocks.size(); ++i) {
      const Block& block = kBlocks[i];
      const Level& own = levels_[block.level];
      const Level finer = block.level > 0 ? levels_[block.level - 1] : Level();
      runner.Run(
          SwinOp{block_weights(i), own.tokens, finer.tokens, own.grid, finer.grid, block.shift, block.shape});
    }
    temporal_->RunBack(runner, frame, back_weights(), levels_[0].tokens, TokenKind::kHalves);
    return runner.status();
  }

 private:
  struct Level {
    DeviceAddress tokens = 0;
    Extent grid;
  };

  void Resize(Extent tokens) {
    for (Level& level : levels_) level.grid = std::exchange(tokens, Halved(tokens));
  }

  std::array<Level, kLevels> levels_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineK(Device& device, const WeightFile& file) {
  auto engine = std::make_unique<NetworkEngine<ViewK>>(device);
  D4R_TRY(engine->LoadStage(file, "front", {FrontWeights()}));
  for (const Block& block : kBlocks) {
    D4R_TRY(engine->LoadStage(file, block.name, {SwinWeights(block.shape)}));
  }
  D4R_TRY(engine->LoadStage(file, "back", {BackWeights()}));
  return engine;
}

}  // namespace d4r
