#include "engines/temporal/temporal_stages.h"

#include <atomic>
#include <cmath>
#include <utility>

namespace d4r {
namespace {

constexpr size_t kHalf4Bytes = 8;

float Ratio(int numerator, int denominator) {
  return static_cast<float>(numerator) / static_cast<float>(denominator);
}

}  // namespace

absl::StatusOr<std::shared_ptr<TemporalStages>> TemporalStages::CreateOrShare(
    Device& device, const ViewDesc& view, std::shared_ptr<TemporalStages> inherited) {
  if (inherited != nullptr) {
    if (inherited->view_ == view) return inherited;
    return absl::InvalidArgumentError("the predecessor's view has other sizes or flags");
  }
  std::shared_ptr<TemporalStages> stages(new TemporalStages(view));
  Arena& arena = stages->arena_;
  arena.Reserve(stages->state_, {1, 1}, sizeof(FrameState));
  arena.Reserve(stages->samples_, view.max_render, kHalf4Bytes);
  arena.Reserve(stages->vectors_, view.max_render, 2 * sizeof(float));
  for (HistoryPlanes* planes : {&stages->history_, &stages->warped_}) {
    arena.Reserve(planes->color, stages->token_grid(), 16 * kHalf4Bytes);
    arena.Reserve(planes->memory, stages->token_grid(), 4 * kHalf4Bytes);
  }
  if (view.alpha) {
    arena.Reserve(stages->alpha_, view.output, sizeof(uint16_t));
    arena.Reserve(stages->previous_alpha_, view.output, sizeof(uint16_t));
  }
  D4R_RETURN_IF_ERROR(arena.Commit(device));
  D4R_ASSIGN_OR_RETURN(stages->repaired_frames_, device.AllocateHost(sizeof(uint32_t)));
  return stages;
}

bool TemporalStages::Restart(const ViewDesc& view) {
  if (view.output != view_.output || view.alpha != view_.alpha ||
      view.max_render.width > view_.max_render.width || view.max_render.height > view_.max_render.height) {
    return false;
  }
  view_ = view;
  has_history_ = false;
  return true;
}

void TemporalStages::RunInputs(StageRunner& runner, std::string_view engine, const Frame& frame) {
  reset_ = frame.reset || !has_history_;
  if (reset_) previous_jitter_ = {0, 0};
  engine_changed_ = std::exchange(last_engine_, engine) != engine && !reset_;
  const bool pre_exposure_usable = std::isnormal(frame.pre_exposure) && frame.pre_exposure > 0;
  runner.Run(ExposureOp{.color = frame.color,
                        .exposure_image = frame.exposure_image,
                        .state = state_,
                        .render = frame.render,
                        .exposure = frame.exposure,
                        .exposure_scale = frame.exposure_scale,
                        .pre_exposure = pre_exposure_usable ? frame.pre_exposure : 1,
                        .hdr = view_.hdr,
                        .reset = reset_});
  runner.Run(MakeIngest(frame));
  if (view_.alpha) {
    std::swap(alpha_, previous_alpha_);
    runner.Run(AlphaOp{frame.color, vectors_, previous_alpha_, alpha_, SamplingOf(frame), reset_});
  }
}

void TemporalStages::RunFront(StageRunner& runner, const Frame& frame, DeviceAddress weights,
                              DeviceAddress tokens, TokenKind kind) {
  runner.Run(FrontOp{weights, state_, samples_, vectors_, history_, warped_, tokens, SamplingOf(frame),
                     reset_, kind, engine_changed_ ? 0.F : 1.F});
}

void TemporalStages::RunBack(StageRunner& runner, const Frame& frame, DeviceAddress weights,
                             DeviceAddress tokens, TokenKind kind) {
  runner.Run(BackOp{weights, state_, samples_, warped_, tokens, alpha_, history_, frame.output,
                    repaired_frames_->address(), SamplingOf(frame), view_.hdr, kind});
  has_history_ = runner.status().ok();
  previous_jitter_ = JitterOf(frame);
}

std::vector<std::string> TemporalStages::InputStageNames() const {
  if (view_.alpha) return {"exposure", "ingest", "alpha"};
  return {"exposure", "ingest"};
}

Arena::Loan TemporalStages::body_scratch() const {
  const Extent tokens = token_grid();
  return {history_.color, 16 * kHalf4Bytes * tokens.width * tokens.height};
}

uint32_t TemporalStages::repaired_frames() const {
  return std::atomic_ref(*static_cast<uint32_t*>(repaired_frames_->host())).load(std::memory_order_relaxed);
}

IngestOp TemporalStages::MakeIngest(const Frame& frame) const {
  const Extent motion_size = view_.motion_at_output_size ? view_.output : frame.render;
  const std::array<float, 2> jitter = JitterOf(frame);
  return {.color = frame.color,
          .depth = frame.depth,
          .motion = frame.motion,
          .state = state_,
          .samples = samples_,
          .vectors = vectors_,
          .render = frame.render,
          .motion_size = motion_size,
          .motion_scale_x = frame.motion_scale[0] * Ratio(view_.output.width, motion_size.width),
          .motion_scale_y = frame.motion_scale[1] * Ratio(view_.output.height, motion_size.height),
          .motion_offset_x = view_.motion_jittered ? jitter[0] - previous_jitter_[0] : 0,
          .motion_offset_y = view_.motion_jittered ? jitter[1] - previous_jitter_[1] : 0,
          .depth_inverted = view_.depth_inverted,
          .hdr = view_.hdr};
}

Sampling TemporalStages::SamplingOf(const Frame& frame) const {
  return MakeSampling(frame.render, view_.output, frame.jitter[0], frame.jitter[1]);
}

std::array<float, 2> TemporalStages::JitterOf(const Frame& frame) const {
  return {frame.jitter[0] * Ratio(view_.output.width, frame.render.width),
          frame.jitter[1] * Ratio(view_.output.height, frame.render.height)};
}

}  // namespace d4r
