// The values in a lane's registers, by table.
#pragma once

#include <array>

#include "kernels/base/fp8.h"
#include "tests/support/wave_model/arithmetic.h"

namespace d4r::model {

template <typename Code>
struct Values {
  explicit Values(float (*decode)(Code)) {
    for (size_t code = 0; code < of.size(); ++code) of[code] = decode(static_cast<Code>(code));
  }
  std::array<float, size_t{1} << 8 * sizeof(Code)> of;
};

inline const Values<uint16_t> kHalfValues(HalfToFloat);
inline const Values<uint8_t> kFp8Values(Fp8ToFloat);

// A register holds two halves or four FP8 codes.
inline float Element(const isa::Half2* pairs, unsigned index) {
  return kHalfValues.of[pairs[index / 2].half[index % 2]];
}
inline float Element(const uint32_t* words, unsigned index) {
  return kFp8Values.of[words[index / 4] >> index % 4 * 8 & 0xff];
}

}  // namespace d4r::model
