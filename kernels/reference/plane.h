// A grid of halves in memory, as the reference reads and writes it.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/ops/scalar.h"
#include "kernels/reference/reference.h"

namespace d4r::reference {

struct Plane {
  bool Contains(int x, int y) const { return x >= 0 && y >= 0 && x < size.width && y < size.height; }

  // A place outside repeats the nearest one inside.
  Vector Load(int x, int y) const {
    const uint16_t* halves = Find(std::clamp(x, 0, size.width - 1), std::clamp(y, 0, size.height - 1));
    Vector values(channels);
    std::transform(halves, halves + channels, values.begin(),
                   [](uint16_t bits) { return HalfToFloat(bits); });
    return values;
  }

  void Store(int x, int y, std::span<const float> values) const {
    std::ranges::transform(values, Find(x, y), [](float value) { return FloatToHalf(value); });
  }

  uint16_t* Find(int x, int y) const {
    return At<uint16_t>(address) + (static_cast<size_t>(y) * size.width + x) * channels;
  }

  DeviceAddress address;
  Extent size;
  int channels;
};

}  // namespace d4r::reference
