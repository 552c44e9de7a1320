#include "engines/networks/m/engine_m.h"

#include <array>

#include "engines/network_engine.h"

namespace d4r {
namespace {

constexpr TokenKind kTokens = TokenKind::kBytes;

struct Block {
  const char* name;
  int level;
  int shift;
  Fp8Shape shape;
};

constexpr int kLevels = 3;

constexpr std::array<Block, 10> kBlocks = {{
    // name, level, shift, {channels, heads, windows, merge_from, expand_to}
    {"enc1", 0, 2, {64, 2, Windows::kSmall, 0, 0}},
    {"enc2", 1, 2, {96, 4, Windows::kSmall, 64, 0}},
    {"mid0", 2, 2, {128, 4, Windows::kSmall, 96, 0}},
    {"mid1", 2, 0, {128, 4, Windows::kSmall, 0, 0}},
    {"mid2", 2, 2, {128, 4, Windows::kSmall, 0, 0}},
    {"mid3", 2, 0, {128, 4, Windows::kSmall, 0, 0}},
    {"mid4", 2, 2, {128, 4, Windows::kSmall, 0, 0}},
    {"mid5", 2, 0, {128, 4, Windows::kSmall, 0, 96}},
    {"dec2", 1, 0, {96, 4, Windows::kSmall, 0, 64}},
    {"dec1", 0, 0, {64, 2, Windows::kSmall, 0, 0}},
}};

class ViewM final : public StagedView {
 public:
  ViewM(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : StagedView(weights, std::move(temporal)) {
    stage_names_.emplace_back("front");
    for (const Block& block : kBlocks) stage_names_.emplace_back(block.name);
    stage_names_.emplace_back("back");
    // Blocks work in place, so a level needs one plane.
    Resize(temporal_->token_grid());
    for (int level = 0; level < kLevels; ++level) {
      arena_.Reserve(levels_[level].tokens, levels_[level].grid, kBlocks[level].shape.channels);
    }
  }

  absl::Status Enqueue(Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    D4R_TRY(Validate(temporal_->view(), frame));
    Resize(temporal_->SamplingOf(frame).tokens);
    StageRunner runner(stream, stage_ends);
    temporal_->RunInputs(runner, "M", frame, inputs_);
    temporal_->RunFront(runner, frame, front_weights(), levels_[0].tokens, kTokens);
    for (size_t i = 0; i < kBlocks.size(); ++i) {
      const Block& block = kBlocks[i];
      const Level& own = levels_[block.level];
      const Level finer = block.level > 0 ? levels_[block.level - 1] : Level();
      runner.Run(Fp8BlockOp{.weights = block_weights(i),
                            .input = block.shape.merge_from != 0 ? finer.tokens : own.tokens,
                            .output = block.shape.expand_to != 0 ? finer.tokens : own.tokens,
                            .grid = own.grid,
                            .finer_grid = finer.grid,
                            .shift = block.shift,
                            .shape = block.shape});
    }
    temporal_->RunBack(runner, frame, back_weights(), levels_[0].tokens, kTokens);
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

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineM(Device& device, const WeightFile& file) {
  auto engine = std::make_unique<NetworkEngine<ViewM>>(device);
  D4R_TRY(engine->LoadStage(file, "front", {FrontWeights(kTokens)}));
  for (const Block& block : kBlocks) {
    D4R_TRY(engine->LoadStage(file, block.name, {Fp8BlockWeights(block.shape)}));
  }
  D4R_TRY(engine->LoadStage(file, "back", {BackWeights(kTokens)}));
  return engine;
}

}  // namespace d4r
