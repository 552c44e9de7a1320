// One transformer block over 8x8 windows, with the change of level before or after it.
#pragma once

#include "kernels/base/image.h"

namespace d4r {

inline constexpr int kWindowSide = 8;
inline constexpr int kWindowTokens = kWindowSide * kWindowSide;
inline constexpr int kHeadChannels = 32;
inline constexpr int kMlpRatio = 4;
inline constexpr float kNormEpsilon = 1e-4F;

enum class Attention : uint32_t {
  kPosition,  // a head's table is its attention matrix
  kQueryKey,  // softmax(Q K^T / sqrt(32) + table)
};

struct SwinShape {
  int32_t channels;
  int32_t heads;
  Attention attention;
  int32_t merge_from;  // channels of the finer level whose 2x2 tokens are the input; 0: `tokens` is
  int32_t expand_to;   // channels of the finer level that the output is added to; 0: it goes to `tokens`

  friend bool operator==(const SwinShape&, const SwinShape&) = default;
};

// Tokens are halves, [row][column][channel]. Windows start at multiples of 8 minus `shift`. A place outside a
// grid repeats the nearest token, which lies in the same window: so the block can work in place.
struct SwinOp {
  DeviceAddress weights;
  DeviceAddress tokens;  // unused if the block both merges and expands
  DeviceAddress finer;   // unused if it does neither
  Extent grid;
  Extent finer_grid;  // grid is half of it, rounded up
  int32_t shift;      // 0 to 7
  SwinShape shape;
};

D4R_INLINE Extent WindowGrid(const SwinOp& op) {
  return {CeilDiv(op.grid.width + op.shift, kWindowSide), CeilDiv(op.grid.height + op.shift, kWindowSide)};
}

}  // namespace d4r
