#include "engines/networks/rr/engine_rr.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/str_cat.h"
#include "engines/network_engine.h"
#include "engines/networks/rr/camera.h"

namespace d4r {
namespace {

constexpr TokenKind kTokens = TokenKind::kSamples;
constexpr size_t kTexelBytes = 8;

struct Block {
  const char* name;
  int level;
  int shift;
  Fp8Shape shape;
};

constexpr int kLevels = 6;

constexpr std::array<Block, 11> kBlocks = {{
    // name, level, shift, {channels, heads, windows, merge_from, expand_to, predicts}
    {"enc0", 0, 4, {32, 2, Windows::kBordered, 0, 0, 0}},
    {"enc1", 1, 4, {64, 2, Windows::kBordered, 32, 0, 0}},
    {"enc2", 2, 4, {96, 4, Windows::kBordered, 64, 0, 0}},
    {"enc3", 3, 4, {128, 4, Windows::kBordered, 96, 0, 0}},
    {"enc4", 4, 4, {160, 8, Windows::kBordered, 128, 0, 0}},
    {"enc5", 5, 0, {160, 8, Windows::kBordered, 160, 160, 1}},
    {"dec4", 4, 0, {160, 8, Windows::kBordered, 0, 128, 1}},
    {"dec3", 3, 0, {128, 4, Windows::kBordered, 0, 96, 1}},
    {"dec2", 2, 0, {96, 4, Windows::kBordered, 0, 64, 1}},
    {"dec1", 1, 0, {64, 2, Windows::kBordered, 0, 32, 1}},
    {"dec0", 0, 0, {32, 2, Windows::kBordered, 0, 0, 1}},
}};

class ViewRr final : public StagedView {
 public:
  ViewRr(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : StagedView(weights, std::move(temporal)) {
    NameStages();
    ReservePlanes();
  }

  absl::Status Enqueue(Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    D4R_TRY(Validate(temporal_->view(), frame));
    D4R_TRY(ValidateGuides(frame));
    const LightLevel previous = {levels_[0].filtered, levels_[0].planes.surface, levels_[0].planes.size};
    std::swap(levels_[0].planes.surface, spare_surface_);
    Resize(frame.render);

    StageRunner runner(stream, stage_ends);
    temporal_->RunInputs(runner, "RR", frame, inputs_);
    RunGuides(runner, frame, previous);
    temporal_->RunFront(runner, frame, 0, 0, kTokens, past_);
    runner.Run(EmbedOp{front_weights(), inputs_.samples, inputs_.vectors, material_, levels_[0].planes, past_,
                       temporal_->warped(), outer_tokens_, temporal_->SamplingOf(frame)});
    RunBody(runner);
    RunPyramid(runner);
    temporal_->RunBack(runner, frame, back_weights(), outer_tokens_, kTokens);
    return runner.status();
  }

 private:
  struct Level {
    LightLevel planes = {};
    DeviceAddress filtered = 0;  // the finest level's is the next frame's past
    DeviceAddress tokens = 0;    // the encoder's output, to which the coarser level adds; none on the last
    DeviceAddress controls = 0;
  };

  void NameStages() {
    stage_names_.insert(stage_names_.end(), {"guides", "warp", "embed"});
    for (const Block& block : kBlocks) stage_names_.emplace_back(block.name);
    stage_names_.emplace_back("accumulate");
    for (int level = 1; level < kLevels; ++level) stage_names_.push_back(absl::StrCat("pool", level));
    for (int level = kLevels - 1; level >= 0; --level) stage_names_.push_back(absl::StrCat("filter", level));
    stage_names_.emplace_back("back");
  }

  void ReservePlanes() {
    const Extent render = temporal_->view().max_render;
    Resize(render);
    arena_.Reserve(outer_tokens_, render, BytesOf(kTokens));
    for (DeviceAddress* plane : {&material_, &past_, &spare_surface_})
      arena_.Reserve(*plane, render, kTexelBytes);
    arena_.Reserve(deepest_input_, levels_[kLevels - 2].planes.size, kBlocks[kLevels - 1].shape.merge_from);
    for (int i = 0; i < kLevels; ++i) {
      Level& level = levels_[i];
      for (DeviceAddress* plane : {&level.planes.light, &level.planes.surface, &level.filtered}) {
        arena_.Reserve(*plane, level.planes.size, kTexelBytes);
      }
      if (i + 1 < kLevels) arena_.Reserve(level.tokens, level.planes.size, kBlocks[i].shape.channels);
      arena_.Reserve(level.controls, level.planes.size, kFilterControls * sizeof(uint16_t));
    }
  }

  void Resize(Extent size) {
    for (Level& level : levels_) level.planes.size = std::exchange(size, Halved(size));
  }

  void RunGuides(StageRunner& runner, const Frame& frame, const LightLevel& previous) {
    const Guides& guides = frame.guides;
    const IngestOp ingest = temporal_->MakeIngest(frame);
    const bool reset = !std::exchange(has_past_, true) || temporal_->reset() || temporal_->engine_changed();
    GuidesOp op = {.diffuse_albedo = guides.diffuse_albedo,
                   .specular_albedo = guides.specular_albedo,
                   .normals = guides.normals,
                   .roughness = guides.roughness_in_normals ? Image() : guides.roughness,
                   .specular_motion = guides.specular_motion,
                   .depth = ingest.depth,
                   .state = ingest.state,
                   .samples = ingest.samples,
                   .vectors = ingest.vectors,
                   .material = material_,
                   .level = levels_[0].planes,
                   .past = past_,
                   .previous = previous,
                   .sampling = temporal_->SamplingOf(frame),
                   .previous_jitter_x = previous_jitter_[0],
                   .previous_jitter_y = previous_jitter_[1],
                   .motion_scale_x = ingest.motion_scale_x,
                   .motion_scale_y = ingest.motion_scale_y,
                   .motion_offset_x = ingest.motion_offset_x,
                   .motion_offset_y = ingest.motion_offset_y,
                   .reset = reset};
    std::optional<Camera> camera;
    if (guides.specular_hit_distance.format != PixelFormat::kNone) camera.emplace(guides);
    if (camera && previous_camera_ && !reset && frame.depth.format != PixelFormat::kNone) {
      op.hit_distance = guides.specular_hit_distance;
      std::ranges::copy(camera->ClipToView(), op.clip_to_view);
      std::ranges::copy(camera->ViewToClipOf(*previous_camera_), op.view_to_previous_clip);
    }
    runner.Run(op);
    previous_camera_ = camera;
    previous_jitter_ = frame.jitter;
  }

  // A window reads its neighbours' tokens, so no block writes the plane that it reads.
  void RunBody(StageRunner& runner) const {
    for (size_t i = 0; i < kBlocks.size(); ++i) {
      const Block& block = kBlocks[i];
      const Level& own = levels_[block.level];
      const Level finer = block.level > 0 ? levels_[block.level - 1] : Level{.tokens = outer_tokens_};
      DeviceAddress input = i < kLevels ? finer.tokens : own.tokens;
      if (block.level == kLevels - 1) {
        const Extent size = finer.planes.size;
        runner.Copy(deepest_input_, input,
                    static_cast<size_t>(size.width) * size.height * block.shape.merge_from);
        input = deepest_input_;
      }
      runner.Run(Fp8BlockOp{.weights = block_weights(i),
                            .input = input,
                            .output = block.shape.predicts != 0 ? finer.tokens : own.tokens,
                            .controls = own.controls,
                            .grid = own.planes.size,
                            .finer_grid = finer.planes.size,
                            .shift = block.shift,
                            .shape = block.shape});
    }
  }

  void RunPyramid(StageRunner& runner) const {
    runner.Run(AccumulateOp{levels_[0].controls, past_, levels_[0].planes});
    for (int i = 1; i < kLevels; ++i) runner.Run(PoolOp{levels_[i - 1].planes, levels_[i].planes});
    LightLevel coarser = {};
    for (int i = kLevels - 1; i >= 0; --i) {
      const Level& level = levels_[i];
      runner.Run(FilterOp{level.controls, level.planes, coarser, level.filtered, i == 0 ? material_ : 0,
                          i == 0 ? inputs_.samples : 0});
      coarser = {level.filtered, level.planes.surface, level.planes.size};
    }
  }

  std::array<Level, kLevels> levels_;
  DeviceAddress outer_tokens_ = 0;   // into the first block, and out of the last
  DeviceAddress deepest_input_ = 0;  // a copy of the plane to which the deepest block adds
  DeviceAddress material_ = 0;
  DeviceAddress past_ = 0;
  DeviceAddress spare_surface_ = 0;  // takes turns with the finest level's
  bool has_past_ = false;
  std::array<float, 2> previous_jitter_ = {0, 0};
  std::optional<Camera> previous_camera_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineRr(Device& device, const WeightFile& file) {
  auto engine = std::make_unique<NetworkEngine<ViewRr>>(device);
  D4R_TRY(engine->LoadStage(file, "front", {EmbedWeights()}));
  for (const Block& block : kBlocks) {
    D4R_TRY(engine->LoadStage(file, block.name, {Fp8BlockWeights(block.shape)}));
  }
  D4R_TRY(engine->LoadStage(file, "back", {BackWeights(kTokens)}));
  return engine;
}

}  // namespace d4r
