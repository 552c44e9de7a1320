// How values lie in memory inside an op. Kernels work on a batch of 64 items (tokens, quads or pixels) with
// one row of floats for each channel, so a vector holds one channel of several items and no formula needs to
// move values between lanes.
#pragma once

#include "kernels/ops/swin_op.h"

namespace d4r::cpu {

inline constexpr int kBatch = kWindowTokens;

// One value for each item of a batch.
template <typename T>
struct alignas(64) PerItem {
  T& operator[](int item) { return values[item]; }
  const T& operator[](int item) const { return values[item]; }

  T values[kBatch];
};

using Row = PerItem<float>;

// Four halves, as planes and RGBA16F images hold them.
struct Texel {
  uint16_t halves[4];
};

// IngestOp's planes for a rectangle of the render, without padding.
struct SampleWindow {
  DeviceAddress samples, vectors;
  Extent size;
  int left = 0, top = 0;
};

}  // namespace d4r::cpu
