// The part of TemporalStages that runs a frame as OnePassOp.
#include "engines/temporal/temporal_stages.h"

namespace d4r {

void TemporalStages::RunOnePass(StageRunner& runner, std::string_view engine, const Frame& frame,
                                DeviceAddress weights) {
  Begin(runner, engine, frame);
  runner.Run(MakeExposure(frame, reset_));
  if (repeats_jitter_) runner.RunPart(MakeRepeat(frame, 0));

  const IngestOp ingest = MakeIngest(frame);
  const float sharpness = Clamp(frame.sharpness, 0.F, 1.F);
  OnePassOp op = {.weights = weights,
                  .state = state_,
                  .repaired_frames = repaired_frames_->address(),
                  .color = frame.color,
                  .depth = ingest.depth,
                  .motion = ingest.motion,
                  .output = sharpness == 0 ? frame.output : Image{},
                  .previous = history(),
                  .history = warped(),
                  .sampling = SamplingOf(frame),
                  .motion_size = ingest.motion_size,
                  .motion_scale_x = ingest.motion_scale_x,
                  .motion_scale_y = ingest.motion_scale_y,
                  .motion_offset_x = ingest.motion_offset_x,
                  .motion_offset_y = ingest.motion_offset_y,
                  .depth_inverted = ingest.depth_inverted,
                  .hdr = ingest.hdr,
                  .encoding = frame.encoding,
                  .reset = reset_,
                  .memory_scale = engine_changed_ ? 0.F : 1.F,
                  .previous_alpha = previous_alpha_,
                  .alpha = alpha_,
                  .repeats = repeats_jitter_ ? repeats_ : 0};
  if (Forgets(frame)) {
    const ReactiveOp reactive = MakeReactive(frame);
    op.mask = reactive.mask;
    op.previous_size = reactive.previous_size;
    op.previous_jitter_x = reactive.previous_jitter_x;
    op.previous_jitter_y = reactive.previous_jitter_y;
    op.limit = reactive.limit;
    op.previous_marks = reactive.previous;
    op.marks = reactive.marks;
  }
  swapped_ = !swapped_;
  if (sharpness == 0) {
    runner.Run(op);
  } else {
    runner.RunPart(op);
    runner.Run(MakePresent(frame));
  }
  End(runner, frame);
}

}  // namespace d4r
