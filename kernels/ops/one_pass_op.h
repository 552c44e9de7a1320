// Engine Q's frame in one launch. The words are those of temporal_ops.h.
//
// It gives what these would give in this order, with no plane between them in device memory: DecodeOp,
// IngestOp, AlphaOp, ReactiveOp, FrontOp's warp, ForgetOp, the network and its blend, HoldOp, and PresentOp
// with no sharpening. kernels/reference/one_pass.cc says so in code.
#pragma once

#include "kernels/ops/optional_ops.h"

namespace d4r {

// The network sees one *tile* of quads, and nothing beyond it. Tiles start at the top left corner. Where one
// reaches beyond the history planes, the nearest quad inside stands in.
inline constexpr int kTileQuads = 8;
// Above the quads, with 4x4, 2x2 and 1 places in a tile.
inline constexpr int kCoarseLevels = 3;
// The channels of every layer, and those of a quad that a slim network uses.
inline constexpr int kOnePassWidth = 32;
inline constexpr int kSlimWidth = 16;
inline constexpr int kColorControls = 24;

// The value of FrameState::repaired once OnePassOp has counted the frame.
inline constexpr uint32_t kRepairCounted = 2;

struct OnePassOp {
  DeviceAddress weights;
  DeviceAddress state;            // as ExposureOp has left it. `peak` and `repaired` may rise
  DeviceAddress repaired_frames;  // uint32_t, raised by one if this frame needs a repair
  Image color, depth, motion;
  Image output;            // out; optional, for when PresentOp follows
  HistoryPlanes previous;  // not read on a reset
  HistoryPlanes history;   // out; other memory than `previous`
  Sampling sampling;
  Extent motion_size;  // this and the next five as IngestOp's
  float motion_scale_x, motion_scale_y;
  float motion_offset_x, motion_offset_y;
  uint32_t depth_inverted;
  uint32_t hdr;
  Encoding encoding;  // of `color` and `output`
  uint32_t reset;
  float memory_scale;  // as FrontOp's
  float limit = 0;     // ReactiveOp's

  // The rest is optional: each part is off while its last address is 0.
  DeviceAddress previous_alpha = 0, alpha = 0;  // as AlphaOp's
  DeviceAddress repeats = 0;                    // RepeatOp's, of this frame
  Image mask = {};                              // these as ReactiveOp's
  Extent previous_size = {};
  float previous_jitter_x = 0, previous_jitter_y = 0;
  DeviceAddress previous_marks = 0, marks = 0;
};

D4R_INLINE Extent TileGrid(const Sampling& sampling) {
  return {CeilDiv(QuadGrid(sampling).width, kTileQuads), CeilDiv(QuadGrid(sampling).height, kTileQuads)};
}

// Whether a kernel needs more than linear colour in and out.
D4R_INLINE bool HasOptions(const OnePassOp& op) {
  return op.encoding != Encoding::kNone || (op.alpha | op.repeats | op.marks) != 0;
}

// The op's parts, for the rules of those ops. The planes between them are left 0.
D4R_INLINE IngestOp IngestOf(const OnePassOp& op) {
  return {.color = op.color,
          .depth = op.depth,
          .motion = op.motion,
          .state = op.state,
          .render = op.sampling.render,
          .motion_size = op.motion_size,
          .motion_scale_x = op.motion_scale_x,
          .motion_scale_y = op.motion_scale_y,
          .motion_offset_x = op.motion_offset_x,
          .motion_offset_y = op.motion_offset_y,
          .depth_inverted = op.depth_inverted,
          .hdr = op.hdr};
}

D4R_INLINE AlphaOp AlphaOf(const OnePassOp& op) {
  return {.color = op.color,
          .previous = op.previous_alpha,
          .alpha = op.alpha,
          .sampling = op.sampling,
          .reset = op.reset};
}

D4R_INLINE ReactiveOp ReactiveOf(const OnePassOp& op) {
  return {.mask = op.mask,
          .previous = op.previous_marks,
          .marks = op.marks,
          .sampling = op.sampling,
          .previous_size = op.previous_size,
          .previous_jitter_x = op.previous_jitter_x,
          .previous_jitter_y = op.previous_jitter_y,
          .limit = op.limit};
}

}  // namespace d4r
