// What every engine is apart from its order of stages: packed weights, and views with one arena each.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engines/engine.h"
#include "engines/model/weight_file.h"
#include "engines/temporal/temporal_stages.h"
#include "kernels/device/transfer.h"

namespace d4r {

// In the order of the engine's LoadStage and LoadBytes calls.
using PackedWeights = std::vector<std::unique_ptr<Buffer>>;

// A subclass's constructor names its stages and reserves its planes.
class NetworkView : public EngineView {
 public:
  NetworkView(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : temporal_(std::move(temporal)), weights_(&weights) {}

  // `tiles` may be null.
  virtual absl::Status Allocate(Device& device, const TileSource* /*tiles*/) { return arena_.Commit(device); }

  std::span<const std::string> stage_names() const final { return stage_names_; }
  size_t device_bytes() const final { return temporal_->device_bytes() + arena_.bytes(); }
  uint32_t repaired_frames() const final { return temporal_->repaired_frames(); }
  std::shared_ptr<TemporalStages> temporal() const final { return temporal_; }

  void set_weights(const PackedWeights& weights) { weights_ = &weights; }

 protected:
  DeviceAddress front_weights() const { return weights_->front()->address(); }
  DeviceAddress block_weights(size_t block) const { return (*weights_)[block + 1]->address(); }
  DeviceAddress back_weights() const { return weights_->back()->address(); }

  const std::shared_ptr<TemporalStages> temporal_;
  std::vector<std::string> stage_names_;
  Arena arena_;

 private:
  const PackedWeights* weights_;
};

// Of an engine whose body lies between a front and a back stage.
class StagedView : public NetworkView {
 public:
  StagedView(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : NetworkView(weights, std::move(temporal)) {
    stage_names_ = temporal_->InputStageNames();
    inputs_.Reserve(arena_, temporal_->view());
  }

 protected:
  InputPlanes inputs_;
};

template <typename View>
class NetworkEngine final : public Engine {
 public:
  explicit NetworkEngine(Device& device) : device_(device) {}

  // The front stage's first, then each block's, then the back stage's.
  absl::Status LoadStage(const WeightFile& file, const std::string& stage, Network network) {
    D4R_TRY(file.Fill(stage, network));
    D4R_TRY_ASSIGN(weights_.emplace_back(), device_.PackWeights(network));
    return absl::OkStatus();
  }

  // For a block whose weights every device reads alike.
  absl::Status LoadBytes(const std::vector<std::byte>& bytes) {
    D4R_TRY_ASSIGN(const auto stream, device_.CreateStream());
    D4R_TRY_ASSIGN(weights_.emplace_back(), Upload(device_, *stream, bytes));
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<EngineView>> CreateView(const ViewDesc& desc,
                                                         const EngineView* predecessor) override {
    D4R_TRY(Validate(desc));
    D4R_TRY_ASSIGN(auto temporal, TemporalStages::CreateOrShare(
                                      device_, desc, predecessor ? predecessor->temporal() : nullptr));
    auto view = std::make_unique<View>(weights_, std::move(temporal));
    D4R_TRY(view->Allocate(device_, tiles_.get()));
    return view;
  }

  void LendWeights(EngineView& view) const override { static_cast<View&>(view).set_weights(weights_); }

  void TakeTilesFrom(const std::shared_ptr<const TileSource>& tiles) override { tiles_ = tiles; }

  size_t device_bytes() const override {
    size_t bytes = 0;
    for (const auto& buffer : weights_) bytes += buffer->size();
    return bytes;
  }

 private:
  Device& device_;
  PackedWeights weights_;
  std::shared_ptr<const TileSource> tiles_;
};

}  // namespace d4r
