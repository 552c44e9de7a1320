// The part of a view that every engine shares: exposure, the game's conventions, the history and its warp. An
// engine puts its body between RunFront and RunBack. Views of several engines may take turns on one of these.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engines/plan/arena.h"
#include "engines/plan/stage_runner.h"
#include "engines/temporal/frame.h"

namespace d4r {

class TemporalStages {
 public:
  // Returns `inherited` if there is one; it must have been made for an equal `view`. `view` must be valid.
  static absl::StatusOr<std::shared_ptr<TemporalStages>> CreateOrShare(
      Device& device, const ViewDesc& view, std::shared_ptr<TemporalStages> inherited);

  // Starts a new history for another view, if that fits the memory: the same output and alpha, and a render
  // that is no larger. Nothing else may be using this object.
  bool Restart(const ViewDesc& view);

  // A frame is these three in order. `engine` is a name that outlives this object, and `frame` must be valid
  // for the view. RunInputs is the stages of InputStageNames, and the others are one each.
  void RunInputs(StageRunner& runner, std::string_view engine, const Frame& frame);
  void RunFront(StageRunner& runner, const Frame& frame, DeviceAddress weights, DeviceAddress tokens,
                TokenKind kind);
  // If the runner has failed, the next frame starts a new history.
  void RunBack(StageRunner& runner, const Frame& frame, DeviceAddress weights, DeviceAddress tokens,
               TokenKind kind);

  // For stages of an engine's own, in the frame that RunInputs has begun.
  bool reset() const { return reset_; }
  // The history is another engine's. Its colour and depth mean the same to all; its recurrent features do
  // not.
  bool engine_changed() const { return engine_changed_; }
  IngestOp MakeIngest(const Frame& frame) const;
  Sampling SamplingOf(const Frame& frame) const;
  DeviceAddress samples() const { return samples_; }
  DeviceAddress vectors() const { return vectors_; }
  HistoryPlanes warped() const { return warped_; }

  // These four read nothing that a frame changes, so any thread may call them.
  std::vector<std::string> InputStageNames() const;
  const ViewDesc& view() const { return view_; }
  Extent token_grid() const { return MakeSampling(view_.max_render, view_.output, 0, 0).tokens; }
  // The history's colour, which nothing needs from the end of RunFront to the start of RunBack.
  Arena::Loan body_scratch() const;

  size_t device_bytes() const { return arena_.bytes(); }
  uint32_t repaired_frames() const;

 private:
  explicit TemporalStages(const ViewDesc& view) : view_(view) {}

  // In output pixels.
  std::array<float, 2> JitterOf(const Frame& frame) const;

  ViewDesc view_;
  Arena arena_;
  DeviceAddress state_ = 0;
  DeviceAddress samples_ = 0;
  DeviceAddress vectors_ = 0;
  HistoryPlanes history_ = {};
  HistoryPlanes warped_ = {};
  DeviceAddress alpha_ = 0;
  DeviceAddress previous_alpha_ = 0;
  std::unique_ptr<Buffer> repaired_frames_;
  bool has_history_ = false;
  std::string_view last_engine_;
  bool reset_ = false;
  bool engine_changed_ = false;
  std::array<float, 2> previous_jitter_ = {0, 0};
};

}  // namespace d4r
