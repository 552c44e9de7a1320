// AlphaOp for one output pixel, the same code on every back end.
#pragma once

#include "kernels/ops/pixel_formats.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r {

inline constexpr float kCurrentAlphaShare = 0.125F;

struct BilinearResult {
  float value, low, high;
};

// Pixel centres are at whole numbers; `load(x, y)` is asked only for pixels inside `size`.
template <typename Load>
D4R_INLINE BilinearResult SampleBilinear(float x, float y, Extent size, Load load) {
  const int left = static_cast<int>(Floor(x));
  const int top = static_cast<int>(Floor(y));
  float corner[4];
  for (int i = 0; i < 4; ++i) {
    corner[i] = load(Clamp(left + i % 2, 0, size.width - 1), Clamp(top + i / 2, 0, size.height - 1));
  }
  const float across = x - Floor(x);
  return {Lerp(Lerp(corner[0], corner[1], across), Lerp(corner[2], corner[3], across), y - Floor(y)),
          Min(Min(corner[0], corner[1]), Min(corner[2], corner[3])),
          Max(Max(corner[0], corner[1]), Max(corner[2], corner[3]))};
}

D4R_INLINE void UpscaleAlphaPixel(const AlphaOp& op, int x, int y) {
  const Sampling& sampling = op.sampling;
  const float u = Fma(static_cast<float>(x) + 0.5F, sampling.scale_x, sampling.jitter_x);
  const float v = Fma(static_cast<float>(y) + 0.5F, sampling.scale_y, sampling.jitter_y);
  const BilinearResult current = SampleBilinear(u - 0.5F, v - 0.5F, sampling.render, [&](int i, int j) {
    return Clamp(LoadPixel(op.color, i, j).w, 0.F, 1.F);
  });
  float alpha = current.value;
  if (op.reset == 0) {
    const int nearest = Clamp(static_cast<int>(v), 0, sampling.render.height - 1) * sampling.render.width +
                        Clamp(static_cast<int>(u), 0, sampling.render.width - 1);
    const float* motion = At<const float>(op.vectors) + 2 * nearest;
    const BilinearResult previous =
        SampleBilinear(static_cast<float>(x) + motion[0], static_cast<float>(y) + motion[1], sampling.output,
                       [&](int i, int j) {
                         return HalfToFloat(At<const uint16_t>(op.previous)[j * sampling.output.width + i]);
                       });
    alpha = Lerp(Clamp(previous.value, current.low, current.high), alpha, kCurrentAlphaShare);
  }
  At<uint16_t>(op.alpha)[y * sampling.output.width + x] = FloatToHalf(alpha);
}

}  // namespace d4r
