// A grid of halves or FP8 in memory, as the reference reads and writes it.
#pragma once

#include <algorithm>
#include <span>

#include "kernels/base/fp8.h"
#include "kernels/reference/reference.h"

namespace d4r::reference {

struct Plane {
  bool Contains(int x, int y) const { return x >= 0 && y >= 0 && x < size.width && y < size.height; }

  // A place outside repeats the nearest one inside.
  Vector Load(int x, int y) const {
    size_t next = Find(std::clamp(x, 0, size.width - 1), std::clamp(y, 0, size.height - 1));
    Vector values(channels);
    for (float& value : values) {
      value = fp8 ? Fp8ToFloat(At<uint8_t>(address)[next]) : HalfToFloat(At<uint16_t>(address)[next]);
      ++next;
    }
    return values;
  }

  void Store(int x, int y, std::span<const float> values) const {
    if (fp8) {
      std::ranges::transform(values, At<uint8_t>(address) + Find(x, y),
                             [](float value) { return FloatToFp8(value); });
    } else {
      std::ranges::transform(values, At<uint16_t>(address) + Find(x, y),
                             [](float value) { return FloatToHalf(value); });
    }
  }

  size_t Find(int x, int y) const { return (static_cast<size_t>(y) * size.width + x) * channels; }

  DeviceAddress address;
  Extent size;
  int channels;
  bool fp8 = false;
};

inline Plane TokenPlane(DeviceAddress address, const Sampling& sampling, TokenKind kind) {
  return {address, kind == TokenKind::kSamples ? sampling.render : sampling.tokens, ChannelsOf(kind),
          IsFp8(kind)};
}

}  // namespace d4r::reference
