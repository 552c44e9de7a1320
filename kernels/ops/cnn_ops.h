// The stages of engine E's body that are not ProductOps. Planes are row-major, in halves. A level has half
// the size of the finer one, rounded up, and every layer has a bias and ReLU.
#pragma once

#include "kernels/base/scalar.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r {

D4R_INLINE constexpr Extent Halved(Extent grid) { return {CeilDiv(grid.width, 2), CeilDiv(grid.height, 2)}; }

inline constexpr int kStemInputs = ChannelsOf(TokenKind::kNarrow);
inline constexpr int kStemChannels0 = 32;
inline constexpr int kStemChannels1 = 64;

// The way down to level 2: a 3x3 layer with zero padding, a MaxPoolOp, a 1x1 layer and another MaxPoolOp.
struct StemOp {
  DeviceAddress weights;
  DeviceAddress tokens;        // TokenKind::kNarrow
  DeviceAddress skip0, skip1;  // out: each layer's result
  DeviceAddress pooled;        // out: level 2
  Extent grid;                 // of the tokens
};

// The maximum of each 2x2 places, of those that exist. Values must not be NaN.
struct MaxPoolOp {
  DeviceAddress finer;
  DeviceAddress pooled;  // out
  Extent finer_grid;
  int32_t channels;  // a multiple of 32
  int32_t unused = 0;
};

struct UpShape {
  int32_t channels;  // of both inputs, and between two layers
  int32_t layers;    // 1 or 2
  int32_t outputs;
};

inline constexpr int kMaxUpChannels = 256;

// Whether the op is defined. A GPU has kernels for E's shapes only.
D4R_INLINE constexpr bool IsValid(const UpShape& shape) {
  const auto is_width = [](int width) { return width > 0 && width <= kMaxUpChannels && width % 32 == 0; };
  return is_width(shape.channels) && is_width(shape.outputs) && (shape.layers == 1 || shape.layers == 2);
}

// Doubles the coarser level, bilinearly and with clamped edges, adds the skip, and applies 1x1 layers.
struct UpOp {
  DeviceAddress weights;
  DeviceAddress coarser, skip;
  DeviceAddress output;  // out; may be `skip` if it is as wide
  Extent grid;
  UpShape shape;
  int32_t unused = 0;
};

// Along one axis, place i is 3/4 of the coarser place i / 2, and 1/4 of this one.
D4R_INLINE int FartherCoarsePlace(int i, int coarser_size) {
  return Clamp((i >> 1) + 2 * (i & 1) - 1, 0, coarser_size - 1);
}

}  // namespace d4r
