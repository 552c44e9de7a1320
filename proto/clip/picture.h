// Pictures in host memory: x right, y down, and pixel (i, j) has its centre at (i + 0.5, j + 0.5).
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "proto/base/size.h"

namespace d4r::clip {

using d4r::kMaxSide;
using d4r::Size;

using Vec2 = std::array<float, 2>;
using Matrix = std::array<float, 16>;  // laid out as in d4r.h

struct Rectangle {
  int x = 0;
  int y = 0;
  Size size;

  friend bool operator==(const Rectangle&, const Rectangle&) = default;
};

// How values are stored in a file or sent to the daemon. A Picture always holds floats.
enum class Precision { kHalf, kFloat };

// Rows are tightly packed and channels interleaved.
struct Picture {
  Picture() = default;
  Picture(Size size, int channels, float fill = 0)
      : size(size), channels(channels), values(size.pixels() * channels, fill) {}

  float* At(int x, int y) { return &values[(static_cast<size_t>(y) * size.width + x) * channels]; }
  const float* At(int x, int y) const {
    return &values[(static_cast<size_t>(y) * size.width + x) * channels];
  }

  Size size;
  int channels = 0;
  std::vector<float> values;
};

}  // namespace d4r::clip
