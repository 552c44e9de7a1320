// The stages around a network body. Each struct is also its kernel's argument block. docs/engines.md gives
// the mathematics and math/ states it.
//
// Words: a *token* is 4x4 output pixels and a *quad* 2x2. Colour is *encoded* as sqrt(|colour| * gain),
// with its sign. All planes are row-major, without padding, in halves unless said otherwise.
#pragma once

#include "kernels/base/image.h"

namespace d4r {

inline constexpr int kTokenSide = 4;

// Carried from frame to frame in device memory. ExposureOp writes it, and later stages raise two fields.
struct FrameState {
  float exposure;       // of the scene, without pre-exposure
  float gain;           // exposure / pre_exposure
  float history_scale;  // brings the last frame's encoded colour to this exposure
  uint32_t repaired;    // not zero once a stage has replaced a bad value in this frame
  float peak;           // no less than any channel's magnitude in the game's colour, once IngestOp has run
  uint32_t depth_is_distance;
};

// Where this frame's samples lie on the output.
struct Sampling {
  Extent render;
  Extent output;
  Extent tokens;           // output / 4, rounded up; history planes cover whole tokens
  float scale_x, scale_y;  // render / output
  float jitter_x, jitter_y;
};

inline Sampling MakeSampling(Extent render, Extent output, float jitter_x, float jitter_y) {
  return {render,
          output,
          {CeilDiv(output.width, kTokenSide), CeilDiv(output.height, kTokenSide)},
          static_cast<float>(render.width) / static_cast<float>(output.width),
          static_cast<float>(render.height) / static_cast<float>(output.height),
          jitter_x,
          jitter_y};
}

D4R_INLINE Extent QuadGrid(const Sampling& sampling) {
  return {2 * sampling.tokens.width, 2 * sampling.tokens.height};
}

// Chooses the frame's exposure: the game's where it is usable, else one measured on a grid of pixels. On that
// grid it also finds whether depth is a distance.
struct ExposureOp {
  Image color;
  Image exposure_image;  // optional; replaces `exposure`
  DeviceAddress state;   // FrameState, not read on a reset
  Extent render;
  float exposure;
  float exposure_scale;
  float pre_exposure;  // finite and positive
  uint32_t hdr;
  uint32_t reset;
  Image depth = {};  // optional
  uint32_t depth_inverted = 0;
  Encoding encoding = Encoding::kNone;  // of `color`
};

// Turns the game's images, in any format and convention, into two clean planes at render size.
struct IngestOp {
  Image color, depth, motion;
  DeviceAddress state;
  DeviceAddress samples;  // out: encoded R, G, B and sqrt(inverted depth)
  DeviceAddress vectors;  // out: 2 floats, output pixels to the previous frame
  Extent render;
  Extent motion_size;
  float motion_scale_x, motion_scale_y;    // stored value to output pixels
  float motion_offset_x, motion_offset_y;  // added after it
  uint32_t depth_inverted;
  uint32_t hdr;
};

// Upscales alpha with a clamped running mean that moves as the colour does; the network does not see it.
struct AlphaOp {
  Image color;
  DeviceAddress vectors;
  DeviceAddress previous;  // a half for each output pixel, not read on a reset
  DeviceAddress alpha;     // out, likewise
  Sampling sampling;
  uint32_t reset;
  DeviceAddress samples;  // for their depth
};

D4R_INLINE Extent GridOf(const AlphaOp& op) {
  return {CeilDiv(op.sampling.output.width, 2), CeilDiv(op.sampling.output.height, 2)};
}

// What an engine remembers of the last frame.
struct HistoryPlanes {
  DeviceAddress color;   // per pixel: encoded R, G, B and the weight of the samples gathered so far
  DeviceAddress memory;  // per quad: 3 recurrent features, and depth (once warped: the change of depth)
};

// The tokens of the body between the front and the back stage.
enum class TokenKind : uint32_t {
  kHalves,   // 32 halves for 4x4 output pixels
  kBytes,    // 64 FP8 for the same
  kSamples,  // 32 FP8 for each render pixel. EmbedOp makes them, and FrontOp only warps
  kNarrow,   // 16 halves for 4x4 output pixels. Only FrontOp has these
};

D4R_INLINE constexpr int ChannelsOf(TokenKind kind) {
  return kind == TokenKind::kBytes ? 64 : kind == TokenKind::kNarrow ? 16 : 32;
}
D4R_INLINE constexpr bool IsFp8(TokenKind kind) {
  return kind == TokenKind::kBytes || kind == TokenKind::kSamples;
}
D4R_INLINE constexpr int BytesOf(TokenKind kind) { return ChannelsOf(kind) * (IsFp8(kind) ? 1 : 2); }

// Warps the history to this frame, describes each quad and embeds the four quads of a token.
struct FrontOp {
  DeviceAddress weights;
  DeviceAddress state;
  DeviceAddress samples, vectors;
  HistoryPlanes history;  // not read on a reset
  HistoryPlanes warped;   // out
  DeviceAddress tokens;   // out
  Sampling sampling;
  uint32_t reset;
  TokenKind kind = TokenKind::kHalves;
  float memory_scale = 1;  // 1, or 0 to drop another engine's recurrent features
};

// Predicts each quad's filter and blend, and writes the picture and the new history.
struct BackOp {
  DeviceAddress weights;
  DeviceAddress state;
  DeviceAddress samples;
  HistoryPlanes warped;
  DeviceAddress tokens;           // of TokenKind::kSamples, a quad reads that of its nearest sample
  DeviceAddress alpha;            // optional
  HistoryPlanes history;          // out
  Image output;                   // out
  DeviceAddress repaired_frames;  // uint32_t, raised by one if state.repaired
  Sampling sampling;
  uint32_t hdr;
  TokenKind kind = TokenKind::kHalves;
};

// Layer widths. Front: features -> hidden for each quad, then 4 x hidden -> token. Back: token and features
// -> wide -> narrow -> controls for each quad.
inline constexpr int kQuadFeatures = 32;
inline constexpr int kFrontHidden = 32;
inline constexpr int kTokenChannels = ChannelsOf(TokenKind::kHalves);
inline constexpr int kBackWide = 48;
inline constexpr int kBackNarrow = 32;
inline constexpr int kQuadControls = 16;

}  // namespace d4r
