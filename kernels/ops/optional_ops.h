// The ops that run only when a game or its player asks for something: a frame without them pays nothing. None
// has weights, and each is one rule for each pixel (optional_rules.h). The words are those of temporal_ops.h.
#pragma once

#include <type_traits>

#include "kernels/ops/temporal_ops.h"

namespace d4r {

// Takes the transfer function off the game's colour. Bad values stay bad, for IngestOp to repair and count.
struct DecodeOp {
  Image color;
  DeviceAddress linear;  // out: R, G, B and alpha
  Extent size;
  Encoding encoding;
};

// Brings the history to another output size along one axis; the sizes agree on the other.
struct ResampleOp {
  HistoryPlanes from, to;
  DeviceAddress from_alpha, to_alpha;  // optional, as AlphaOp's
  Extent from_size, to_size;           // of the outputs
};

// Finds how much history each sample must drop: what is marked now has none, and what was marked in the last
// frame has left its colour there. The three planes have a byte for each sample, with 255 for all.
struct ReactiveOp {
  Image mask;  // optional
  DeviceAddress vectors;
  DeviceAddress previous;  // optional: the last frame's `marks`
  DeviceAddress marks;     // out: the mask, up to `limit`
  DeviceAddress drop;      // out
  DeviceAddress past;      // optional: GuidesOp's, which loses that share
  Sampling sampling;
  Extent previous_size;
  float previous_jitter_x, previous_jitter_y;
  float limit;
};

// Replaces that share of the warped history with this frame's samples.
struct ForgetOp {
  DeviceAddress drop;
  DeviceAddress samples;
  HistoryPlanes warped;  // in place
  Sampling sampling;
};

// A paused game sends the same samples again and again, and a history that went on gathering them would lose
// all that other jitters gave it. These two ops run on a frame that has the jitter of the one before.
inline constexpr int kRepeatSide = 8;

// Of a square of kRepeatSide samples.
struct Repeats {
  uint32_t hash;  // of its colour
  uint32_t wait;  // repeats to come before its picture is held
  uint32_t same;  // 1 if its colour is the last frame's
};

D4R_INLINE Extent RepeatGrid(Extent render) {
  return {CeilDiv(render.width, kRepeatSide), CeilDiv(render.height, kRepeatSide)};
}

// Finds the squares whose colour is the last frame's. Those do not move, whatever their vectors say.
struct RepeatOp {
  Image color;
  DeviceAddress vectors;  // optional, in place
  DeviceAddress repeats;  // Repeats, in place
  Extent render;
  uint32_t first;  // the last frame had no such op, so `repeats` is not read
};

// Takes the new history back to the old where the samples have repeated for long enough.
struct HoldOp {
  DeviceAddress repeats;
  DeviceAddress vectors;
  DeviceAddress drop;                   // optional: ReactiveOp's. What it marks is not held
  DeviceAddress warped, history;        // their colour; the second in place
  DeviceAddress previous_alpha, alpha;  // optional, likewise
  Sampling sampling;
};

// Writes the output again from the new history, sharpened and encoded. The history itself is left alone, so
// sharpening does not pile up.
struct PresentOp {
  DeviceAddress state;
  DeviceAddress history;  // its colour
  DeviceAddress alpha;    // optional
  Image output;           // out
  Extent size;
  float sharpness;  // 0 to 1
  Encoding encoding;
  uint32_t hdr;
};

// Plain scaling, as libd4r's: bilinear in the stored values, with the jitter taken out. Unless it starts at
// column 0, it starts with a black line.
struct ScaleOp {
  Image color;
  Image output;  // out, from `first_column` on
  Sampling sampling;
  int32_t first_column;
  uint32_t alpha;  // scale alpha too; otherwise it is written as 1
};

inline constexpr int kLabelRows = 9;
inline constexpr int kLabelWords = 10;  // of one row

// Draws white dots on black.
struct LabelOp {
  Image output;         // out
  DeviceAddress state;  // optional: `white` is divided by its gain
  Extent size;          // in pixels; the dots cover it
  int32_t dot_side;
  float white;
  uint32_t dots[kLabelRows][kLabelWords];  // from the lowest bit on
};

template <typename Kind>
concept OptionalOp =
    std::is_same_v<Kind, DecodeOp> || std::is_same_v<Kind, ResampleOp> || std::is_same_v<Kind, ReactiveOp> ||
    std::is_same_v<Kind, ForgetOp> || std::is_same_v<Kind, PresentOp> || std::is_same_v<Kind, ScaleOp> ||
    std::is_same_v<Kind, LabelOp> || std::is_same_v<Kind, RepeatOp> || std::is_same_v<Kind, HoldOp>;

// Of a history's colour, which covers whole tokens.
D4R_INLINE Extent HistorySize(Extent output) {
  return {kTokenSide * CeilDiv(output.width, kTokenSide), kTokenSide * CeilDiv(output.height, kTokenSide)};
}

// The grid that RunPixel is called on.
D4R_INLINE Extent GridOf(const DecodeOp& op) { return op.size; }
D4R_INLINE Extent GridOf(const ResampleOp& op) { return HistorySize(op.to_size); }
D4R_INLINE Extent GridOf(const ReactiveOp& op) { return op.sampling.render; }
D4R_INLINE Extent GridOf(const ForgetOp& op) { return QuadGrid(op.sampling); }
D4R_INLINE Extent GridOf(const RepeatOp& op) { return RepeatGrid(op.render); }
D4R_INLINE Extent GridOf(const HoldOp& op) { return QuadGrid(op.sampling); }
D4R_INLINE Extent GridOf(const PresentOp& op) { return op.size; }
D4R_INLINE Extent GridOf(const ScaleOp& op) {
  return {op.sampling.output.width - op.first_column, op.sampling.output.height};
}
D4R_INLINE Extent GridOf(const LabelOp& op) { return op.size; }

}  // namespace d4r
