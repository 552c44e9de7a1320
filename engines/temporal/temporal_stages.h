// The part of a view that every engine shares: exposure, the game's conventions, the history and its warp. An
// engine puts its body between RunFront and RunBack, or runs RunOnePass alone. Views of several engines may
// take turns on one of these.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engines/plan/arena.h"
#include "engines/plan/stage_runner.h"
#include "engines/temporal/frame.h"

namespace d4r {

// What RunInputs makes of the game's images. They last for one frame, and RunOnePass needs none.
struct InputPlanes {
  void Reserve(Arena& arena, const ViewDesc& view);

  DeviceAddress samples = 0;
  DeviceAddress vectors = 0;
  DeviceAddress drop = 0;
};

class TemporalStages {
 public:
  // Returns `inherited` if there is one; it must have been made for an equal `view`. `view` must be valid.
  static absl::StatusOr<std::shared_ptr<TemporalStages>> CreateOrShare(
      Device& device, const ViewDesc& view, std::shared_ptr<TemporalStages> inherited);

  // Starts a new history for another view, if that fits the memory: the same output and alpha, and a render
  // that is no larger. Nothing else may be using this object.
  bool Restart(const ViewDesc& view);

  // The next frame runs on other weights, and takes the history as another engine's.
  void ForgetFeatures() { last_engine_ = {}; }

  // A frame is these three in order. `engine` is a name that outlives this object, and `frame` must be valid
  // for the view. RunInputs is the stages of InputStageNames, and the others are one each. Optional ops count
  // towards the stage beside them. `past` is RR's, for the reactive mask to lessen.
  void RunInputs(StageRunner& runner, std::string_view engine, const Frame& frame, const InputPlanes& inputs);
  void RunFront(StageRunner& runner, const Frame& frame, DeviceAddress weights, DeviceAddress tokens,
                TokenKind kind, DeviceAddress past = 0);
  // If the runner has failed, the next frame starts a new history.
  void RunBack(StageRunner& runner, const Frame& frame, DeviceAddress weights, DeviceAddress tokens,
               TokenKind kind);

  // A whole frame in two stages, exposure and OnePassOp, in place of those three.
  void RunOnePass(StageRunner& runner, std::string_view engine, const Frame& frame, DeviceAddress weights);

  // For stages of an engine's own, in the frame that RunInputs has begun.
  bool reset() const { return reset_; }
  // The history is another engine's. Its colour and depth mean the same to all; its recurrent features do
  // not.
  bool engine_changed() const { return engine_changed_; }
  // Its colour is linear, and it has depth even if the frame has none.
  IngestOp MakeIngest(const Frame& frame) const;
  Sampling SamplingOf(const Frame& frame) const;
  HistoryPlanes warped() const { return planes_[swapped_ ? 0 : 1]; }

  // It writes state(). Running it outside RunInputs voids the history.
  ExposureOp MakeExposure(const Frame& frame, bool reset) const;
  DeviceAddress state() const { return state_; }

  // These four read nothing that a frame changes, so any thread may call them.
  std::vector<std::string> InputStageNames() const;
  const ViewDesc& view() const { return view_; }
  // The largest.
  Extent token_grid() const { return MakeSampling(view_.max_render, view_.output, 0, 0).tokens; }
  // The history's colour, which nothing needs from the end of RunFront to the start of RunBack.
  Arena::Loan body_scratch() const;

  size_t device_bytes() const { return arena_.bytes(); }
  uint32_t repaired_frames() const;

 private:
  explicit TemporalStages(const ViewDesc& view) : view_(view) {}

  // What the history needs to know of the frame that left it.
  struct Previous {
    Sampling sampling = {};
    Encoding encoding = Encoding::kNone;
    bool marked = false;    // it had a reactive mask
    bool repeated = false;  // it ran a RepeatOp
  };

  HistoryPlanes history() const { return planes_[swapped_ ? 1 : 0]; }
  // Around every frame.
  void Begin(StageRunner& runner, std::string_view engine, const Frame& frame);
  void End(const StageRunner& runner, const Frame& frame);
  // Brings the history back to the planes that body_scratch lends.
  void Unswap(StageRunner& runner);
  RepeatOp MakeRepeat(const Frame& frame, DeviceAddress vectors) const;
  ReactiveOp MakeReactive(const Frame& frame) const;
  PresentOp MakePresent(const Frame& frame) const;
  bool IsHdr(const Frame& frame) const { return view_.hdr || frame.encoding != Encoding::kNone; }
  Image LinearColor(const Frame& frame) const;
  void ResizeHistory(StageRunner& runner, Extent from, Extent to);
  void NoteJitter(const Sampling& sampling);
  // Whether a reactive mask, of this frame or the last, takes away from the history.
  bool Forgets(const Frame& frame) const;

  ViewDesc view_;
  Arena arena_;
  DeviceAddress state_ = 0;
  InputPlanes inputs_;  // of the view that runs this frame
  HistoryPlanes planes_[2] = {};
  bool swapped_ = false;  // the history is in the second: OnePassOp goes back and forth
  DeviceAddress alpha_ = 0;
  DeviceAddress previous_alpha_ = 0;
  DeviceAddress flat_depth_ = 0;  // one row, which stands for all
  DeviceAddress marks_ = 0;
  DeviceAddress previous_marks_ = 0;
  DeviceAddress repeats_ = 0;
  std::unique_ptr<Buffer> repaired_frames_;
  bool has_history_ = false;
  std::string_view last_engine_;
  bool reset_ = false;
  bool engine_changed_ = false;
  bool has_jittered_ = false;
  bool repeats_jitter_ = false;
  Previous previous_;
};

}  // namespace d4r
