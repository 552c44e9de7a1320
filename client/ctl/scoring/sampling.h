// Look-ups between pixels, clamped at the border. Positions must be finite; N is the picture's channel count.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "proto/clip/picture.h"

namespace d4r::clip {

inline const float* Fetch(const Picture& picture, int x, int y) {
  return picture.At(std::clamp(x, 0, picture.size.width - 1), std::clamp(y, 0, picture.size.height - 1));
}

// `weights_at(f)` gives the weights of an even number of taps along one axis, for a position that is the
// fraction f past the centre of the last tap of the first half.
template <int N, typename WeightsAt>
std::array<float, N> Sample(const Picture& picture, float x, float y, WeightsAt weights_at) {
  const float left = std::floor(x - 0.5f);
  const float top = std::floor(y - 0.5f);
  const auto across = weights_at(x - 0.5f - left);
  const auto down = weights_at(y - 0.5f - top);
  const int taps = static_cast<int>(across.size());
  const int x0 = static_cast<int>(left) + 1 - taps / 2;
  const int y0 = static_cast<int>(top) + 1 - taps / 2;
  std::array<float, N> sum = {};
  for (int j = 0; j < taps; ++j) {
    for (int i = 0; i < taps; ++i) {
      const float* pixel = Fetch(picture, x0 + i, y0 + j);
      for (int c = 0; c < N; ++c) sum[c] += across[i] * down[j] * pixel[c];
    }
  }
  return sum;
}

template <int N>
std::array<float, N> SampleBilinear(const Picture& picture, float x, float y) {
  return Sample<N>(picture, x, y, [](float f) { return std::array{1 - f, f}; });
}

template <int N>
std::array<float, N> SampleCatmullRom(const Picture& picture, float x, float y) {
  return Sample<N>(picture, x, y, [](float f) {
    return std::array{f * (-0.5f + f * (1 - 0.5f * f)), 1 + f * f * (1.5f * f - 2.5f),
                      f * (0.5f + f * (2 - 1.5f * f)), f * f * (0.5f * f - 0.5f)};
  });
}

}  // namespace d4r::clip
