#include "engines/networks/q/engine_q.h"

#include "engines/network_engine.h"

namespace d4r {
namespace {

class ViewQ final : public NetworkView {
 public:
  ViewQ(const PackedWeights& weights, std::shared_ptr<TemporalStages> temporal)
      : NetworkView(weights, std::move(temporal)) {
    stage_names_ = {"exposure", "one_pass"};
  }

  absl::Status Enqueue(Stream& stream, const Frame& frame,
                       std::span<const std::unique_ptr<Event>> stage_ends) override {
    D4R_TRY(Validate(temporal_->view(), frame));
    StageRunner runner(stream, stage_ends);
    temporal_->RunOnePass(runner, "Q", frame, front_weights());
    return runner.status();
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineQ(Device& device, const WeightFile& file) {
  auto engine = std::make_unique<NetworkEngine<ViewQ>>(device);
  D4R_TRY(engine->LoadStage(file, "", {OnePassWeights()}));
  return engine;
}

}  // namespace d4r
