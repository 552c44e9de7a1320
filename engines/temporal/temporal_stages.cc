#include "engines/temporal/temporal_stages.h"

#include <array>
#include <atomic>
#include <cmath>
#include <utility>

namespace d4r {
namespace {

constexpr size_t kHalf4Bytes = 8;

float Ratio(int numerator, int denominator) {
  return static_cast<float>(numerator) / static_cast<float>(denominator);
}

// In the pixels of `output`.
std::array<float, 2> JitterIn(Extent output, const Sampling& sampling) {
  return {sampling.jitter_x * Ratio(output.width, sampling.render.width),
          sampling.jitter_y * Ratio(output.height, sampling.render.height)};
}

}  // namespace

void InputPlanes::Reserve(Arena& arena, const ViewDesc& view) {
  arena.Reserve(samples, view.max_render, kHalf4Bytes);
  arena.Reserve(vectors, view.max_render, 2 * sizeof(float));
  arena.Reserve(drop, view.max_render, 1);
}

absl::StatusOr<std::shared_ptr<TemporalStages>> TemporalStages::CreateOrShare(
    Device& device, const ViewDesc& view, std::shared_ptr<TemporalStages> inherited) {
  if (inherited != nullptr) {
    if (inherited->view_ == view) return inherited;
    return absl::InvalidArgumentError("the predecessor's view has other sizes or flags");
  }
  std::shared_ptr<TemporalStages> stages(new TemporalStages(view));
  Arena& arena = stages->arena_;
  arena.Reserve(stages->state_, {1, 1}, sizeof(FrameState));
  for (HistoryPlanes& planes : stages->planes_) {
    arena.Reserve(planes.color, stages->token_grid(), 16 * kHalf4Bytes);
    arena.Reserve(planes.memory, stages->token_grid(), 4 * kHalf4Bytes);
  }
  if (view.alpha) {
    arena.Reserve(stages->alpha_, view.output, sizeof(uint16_t));
    arena.Reserve(stages->previous_alpha_, view.output, sizeof(uint16_t));
  }
  arena.Reserve(stages->flat_depth_, {view.max_render.width, 1}, sizeof(float));
  for (DeviceAddress* plane : {&stages->marks_, &stages->previous_marks_}) {
    arena.Reserve(*plane, view.max_render, 1);
  }
  arena.Reserve(stages->repeats_, RepeatGrid(view.max_render), sizeof(Repeats));
  D4R_TRY(arena.Commit(device));
  D4R_TRY_ASSIGN(stages->repaired_frames_, device.AllocateHost(sizeof(uint32_t)));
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

void TemporalStages::Begin(StageRunner& runner, std::string_view engine, const Frame& frame) {
  const Sampling sampling = SamplingOf(frame);
  reset_ = frame.reset || !has_history_ || frame.encoding != previous_.encoding;
  if (reset_) previous_ = {MakeSampling(sampling.render, sampling.output, 0, 0)};
  engine_changed_ = std::exchange(last_engine_, engine) != engine && !reset_;
  NoteJitter(sampling);
  if (previous_.sampling.output != sampling.output)
    ResizeHistory(runner, previous_.sampling.output, sampling.output);
  if (frame.depth.format == PixelFormat::kNone) runner.Zero(flat_depth_, sizeof(float) * frame.render.width);
  std::swap(alpha_, previous_alpha_);
  if (Forgets(frame)) std::swap(marks_, previous_marks_);
}

void TemporalStages::End(const StageRunner& runner, const Frame& frame) {
  has_history_ = runner.status().ok();
  previous_ = {SamplingOf(frame), frame.encoding, frame.reactive.format != PixelFormat::kNone,
               repeats_jitter_};
}

void TemporalStages::Unswap(StageRunner& runner) {
  if (!std::exchange(swapped_, false) || reset_) return;
  const size_t quad_bytes = 4 * kHalf4Bytes * token_grid().width * token_grid().height;
  runner.Copy(planes_[0].color, planes_[1].color, 4 * quad_bytes);
  runner.Copy(planes_[0].memory, planes_[1].memory, quad_bytes);
}

void TemporalStages::RunInputs(StageRunner& runner, std::string_view engine, const Frame& frame,
                               const InputPlanes& inputs) {
  inputs_ = inputs;
  Begin(runner, engine, frame);
  Unswap(runner);
  const Image color = LinearColor(frame);
  if (frame.encoding != Encoding::kNone)
    runner.RunPart(DecodeOp{frame.color, color.address, frame.render, frame.encoding});
  runner.Run(MakeExposure(frame, reset_));
  runner.Run(MakeIngest(frame));
  if (repeats_jitter_) runner.RunPart(MakeRepeat(frame, inputs_.vectors));
  if (view_.alpha) {
    runner.Run(
        AlphaOp{color, inputs_.vectors, previous_alpha_, alpha_, SamplingOf(frame), reset_, inputs_.samples});
  }
}

RepeatOp TemporalStages::MakeRepeat(const Frame& frame, DeviceAddress vectors) const {
  // Another engine gets a few frames to show its own picture.
  return {frame.color, vectors, repeats_, frame.render, !previous_.repeated || engine_changed_};
}

// A game that never jitters has no history to protect, and should not pay for it in every frame.
void TemporalStages::NoteJitter(const Sampling& sampling) {
  const Sampling& last = previous_.sampling;
  const bool same = sampling.jitter_x == last.jitter_x && sampling.jitter_y == last.jitter_y;
  has_jittered_ = !reset_ && (has_jittered_ || !same);
  repeats_jitter_ = has_jittered_ && same && sampling.render == last.render && sampling.output == last.output;
}

// One axis into the warped planes, which are free until the front stage, and the other axis back.
void TemporalStages::ResizeHistory(StageRunner& runner, Extent from, Extent to) {
  const Extent between = {to.width, from.height};
  runner.RunPart(ResampleOp{history(), warped(), alpha_, previous_alpha_, from, between});
  runner.RunPart(ResampleOp{warped(), history(), previous_alpha_, alpha_, between, to});
}

bool TemporalStages::Forgets(const Frame& frame) const {
  return frame.reactive.format != PixelFormat::kNone || previous_.marked;
}

ReactiveOp TemporalStages::MakeReactive(const Frame& frame) const {
  return {.mask = frame.reactive,
          .vectors = inputs_.vectors,
          .previous = previous_.marked ? previous_marks_ : 0,
          .marks = marks_,
          .drop = inputs_.drop,
          .sampling = SamplingOf(frame),
          .previous_size = previous_.sampling.render,
          .previous_jitter_x = previous_.sampling.jitter_x,
          .previous_jitter_y = previous_.sampling.jitter_y,
          .limit = Clamp(frame.reactive_limit, 0.F, 1.F)};
}

PresentOp TemporalStages::MakePresent(const Frame& frame) const {
  return {state_,
          history().color,
          alpha_,
          frame.output,
          OutputSizeOf(view_, frame),
          Clamp(frame.sharpness, 0.F, 1.F),
          frame.encoding,
          IsHdr(frame)};
}

void TemporalStages::RunFront(StageRunner& runner, const Frame& frame, DeviceAddress weights,
                              DeviceAddress tokens, TokenKind kind, DeviceAddress past) {
  if (Forgets(frame)) {
    ReactiveOp reactive = MakeReactive(frame);
    reactive.past = past;
    runner.RunPart(reactive);
  }
  runner.Run(FrontOp{weights, state_, inputs_.samples, inputs_.vectors, history(), warped(), tokens,
                     SamplingOf(frame), reset_, kind, engine_changed_ ? 0.F : 1.F});
}

void TemporalStages::RunBack(StageRunner& runner, const Frame& frame, DeviceAddress weights,
                             DeviceAddress tokens, TokenKind kind) {
  const Sampling sampling = SamplingOf(frame);
  // As late as this, since RR's samples are noisy before.
  if (Forgets(frame) && !reset_) runner.RunPart(ForgetOp{inputs_.drop, inputs_.samples, warped(), sampling});
  const BackOp back = {weights,   state_,       inputs_.samples,
                       warped(),  tokens,       alpha_,
                       history(), frame.output, repaired_frames_->address(),
                       sampling,  IsHdr(frame), kind};
  const float sharpness = Clamp(frame.sharpness, 0.F, 1.F);
  if (sharpness == 0 && frame.encoding == Encoding::kNone && !repeats_jitter_) {
    runner.Run(back);
  } else {
    runner.RunPart(back);
    if (repeats_jitter_) {
      runner.RunPart(HoldOp{repeats_, inputs_.vectors, Forgets(frame) ? inputs_.drop : 0, warped().color,
                            history().color, previous_alpha_, alpha_, sampling});
    }
    runner.Run(MakePresent(frame));
  }
  End(runner, frame);
}

std::vector<std::string> TemporalStages::InputStageNames() const {
  if (view_.alpha) return {"exposure", "ingest", "alpha"};
  return {"exposure", "ingest"};
}

Arena::Loan TemporalStages::body_scratch() const {
  const Extent tokens = token_grid();
  return {planes_[0].color, 16 * kHalf4Bytes * tokens.width * tokens.height};
}

uint32_t TemporalStages::repaired_frames() const {
  return std::atomic_ref(*static_cast<uint32_t*>(repaired_frames_->host())).load(std::memory_order_relaxed);
}

// The warped colour is at least as large, and free until the front stage.
Image TemporalStages::LinearColor(const Frame& frame) const {
  if (frame.encoding == Encoding::kNone) return frame.color;
  return {warped().color, static_cast<uint32_t>(kHalf4Bytes * frame.render.width), PixelFormat::kRgba16F};
}

ExposureOp TemporalStages::MakeExposure(const Frame& frame, bool reset) const {
  const bool pre_exposure_usable = std::isnormal(frame.pre_exposure) && frame.pre_exposure > 0;
  return {.color = frame.color,
          .exposure_image = frame.exposure_image,
          .state = state_,
          .render = frame.render,
          .exposure = frame.exposure,
          .exposure_scale = frame.exposure_scale,
          .pre_exposure = pre_exposure_usable ? frame.pre_exposure : 1,
          .hdr = IsHdr(frame),
          .reset = reset,
          .depth = frame.depth,
          .depth_inverted = view_.depth_inverted,
          .encoding = frame.encoding};
}

IngestOp TemporalStages::MakeIngest(const Frame& frame) const {
  const Sampling sampling = SamplingOf(frame);
  const Extent output = sampling.output;
  const Extent motion_size = view_.motion_at_output_size ? output : frame.render;
  const auto [jitter_x, jitter_y] = JitterIn(output, sampling);
  const auto [previous_x, previous_y] = JitterIn(output, previous_.sampling);
  const bool has_depth = frame.depth.format != PixelFormat::kNone;
  return {.color = LinearColor(frame),
          .depth = has_depth ? frame.depth : Image{flat_depth_, 0, PixelFormat::kR32F},
          .motion = frame.motion,
          .state = state_,
          .samples = inputs_.samples,
          .vectors = inputs_.vectors,
          .render = frame.render,
          .motion_size = motion_size,
          .motion_scale_x = frame.motion_scale[0] * Ratio(output.width, motion_size.width),
          .motion_scale_y = frame.motion_scale[1] * Ratio(output.height, motion_size.height),
          .motion_offset_x = view_.motion_jittered ? jitter_x - previous_x : 0,
          .motion_offset_y = view_.motion_jittered ? jitter_y - previous_y : 0,
          .depth_inverted = has_depth && view_.depth_inverted,
          .hdr = IsHdr(frame)};
}

Sampling TemporalStages::SamplingOf(const Frame& frame) const {
  return MakeSampling(frame.render, OutputSizeOf(view_, frame), frame.jitter[0], frame.jitter[1]);
}

}  // namespace d4r
