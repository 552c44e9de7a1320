// A matrix product whose matrices are gathered from tensors as it goes: a GEMM, or a convolution in any
// direction. convolution.h makes these ops.
#pragma once

#include "kernels/base/fp8.h"

namespace d4r {

enum class Element : uint8_t { kF32, kF16, kBf16, kFp8 };

D4R_INLINE constexpr int BytesOf(Element element) {
  return element == Element::kF32 ? 4 : element == Element::kFp8 ? 1 : 2;
}

D4R_INLINE float Bf16ToFloat(uint16_t bits) { return BitCast<float>(uint32_t{bits} << 16); }
D4R_INLINE uint16_t FloatToBf16(float value) {
  const auto bits = BitCast<uint32_t>(value);
  if ((bits & 0x7fffffffU) > 0x7f800000U) return 0x7fffU;
  return static_cast<uint16_t>((bits + 0x7fffU + (bits >> 16 & 1U)) >> 16);
}

D4R_INLINE float LoadElement(Element element, DeviceAddress tensor, uint64_t index) {
  if (element == Element::kF32) return At<const float>(tensor)[index];
  if (element == Element::kFp8) return Fp8ToFloat(At<const uint8_t>(tensor)[index]);
  const uint16_t bits = At<const uint16_t>(tensor)[index];
  return element == Element::kF16 ? HalfToFloat(bits) : Bf16ToFloat(bits);
}

// Rounds to nearest even.
D4R_INLINE void StoreElement(Element element, DeviceAddress tensor, uint64_t index, float value) {
  if (element == Element::kF32) {
    At<float>(tensor)[index] = value;
  } else if (element == Element::kFp8) {
    At<uint8_t>(tensor)[index] = FloatToFp8(value);
  } else {
    At<uint16_t>(tensor)[index] = element == Element::kF16 ? FloatToHalf(value) : FloatToBf16(value);
  }
}

// Divides numbers under 2^31 by multiplying.
struct Divisor {
  static constexpr Divisor Of(uint32_t value) {
    uint32_t shift = 0;
    while (uint64_t{1} << shift < value) ++shift;
    return {value, static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1), shift};
  }

  // Takes the lowest digit off `number`.
  D4R_INLINE uint32_t TakeDigit(uint32_t& number) const {
    const uint32_t whole = number;
    number = (static_cast<uint32_t>(uint64_t{whole} * multiplier >> 32) + whole) >> shift;
    return whole - number * value;
  }

  uint32_t value = 1, multiplier = 1, shift = 0;
};

inline constexpr int kSpatialAxes = 3;

// What a place or a value adds to an element's position. The sums wrap, so a negative one is large.
struct GatherTerm {
  uint32_t offset;  // in elements
  uint32_t coordinate[kSpatialAxes];
};

// A matrix of `places` by `values` within a tensor. A place's digits are (image, z, y, x), and a value's
// (tap z, tap y, tap x, channel). Channels are contiguous. Along each axis the coordinate is origin + place *
// place_step + tap * tap_step, and an element whose coordinate is outside [0, size) reads as zero.
struct Gather {
  struct Axis {
    int32_t size = 1, origin = 0, place_step = 0, tap_step = 0;
    int32_t stride = 0;  // elements from one coordinate to the next
  };

  D4R_INLINE GatherTerm OfPlace(uint32_t place) const {
    GatherTerm term = {};
    D4R_UNROLL_RULE for (int i = kSpatialAxes - 1; i >= 0; --i) {
      term.coordinate[i] = place_radix[i].TakeDigit(place) * axis[i].place_step + axis[i].origin;
      term.offset += term.coordinate[i] * axis[i].stride;
    }
    term.offset += place * image_stride;
    return term;
  }

  D4R_INLINE GatherTerm OfValue(uint32_t value) const {
    GatherTerm term = {value_radix[kSpatialAxes - 1].TakeDigit(value), {}};
    D4R_UNROLL_RULE for (int i = kSpatialAxes - 1; i >= 0; --i) {
      term.coordinate[i] = (i == 0 ? value : value_radix[i - 1].TakeDigit(value)) * axis[i].tap_step;
      term.offset += term.coordinate[i] * axis[i].stride;
    }
    return term;
  }

  D4R_INLINE bool Holds(const GatherTerm& place, const GatherTerm& value) const {
    bool inside = true;
    D4R_UNROLL_RULE for (int i = 0; i < kSpatialAxes; ++i) {
      inside &= place.coordinate[i] + value.coordinate[i] < static_cast<uint32_t>(axis[i].size);
    }
    return inside;
  }

  D4R_INLINE uint32_t channels() const { return value_radix[kSpatialAxes - 1].value; }

  DeviceAddress address = 0;
  int32_t places = 0, values = 0;
  int32_t group_stride = 0, image_stride = 0;  // elements
  Divisor place_radix[kSpatialAxes];           // z, y, x
  Divisor value_radix[kSpatialAxes];           // tap y, tap x, channel
  Axis axis[kSpatialAxes];
  uint8_t plain = 0;       // element (place, value) is at place * image_stride + value
  uint8_t transposed = 0;  // as a side of a product: the sum runs over its places, not its values
  uint8_t unused[2] = {};
};

// How a kernel reads one side of a product. All but kScalar move 16 bytes at a time.
enum class Reading : uint8_t { kPlain, kGathered, kPlainTransposed, kGatheredTransposed, kScalar };

// An instance of the GPU kernel; kernels/instances lists those of this build.
struct ProductTile {
  uint16_t rows = 0, columns = 0;  // of the result, for each block
  uint8_t groups = 0;              // of four waves
  uint8_t stages = 0;              // steps that shared memory holds, where copies are asynchronous
  Reading left = Reading::kScalar, right = Reading::kScalar;

  friend bool operator==(const ProductTile&, const ProductTile&) = default;
};

// For each group: result(row, column) = the sum of left(row, k) * right(column, k), in floats. A tensor has
// fewer than 2^31 elements.
struct ProductOp {
  D4R_INLINE int rows() const { return result.places; }
  D4R_INLINE int columns() const { return result.values; }
  D4R_INLINE int inner() const { return left.transposed != 0 ? left.places : left.values; }
  // Part i sums from i * part_inner() on. A multiple of 128, so that a part is whole steps of any kernel.
  D4R_INLINE int part_inner() const { return CeilDiv(CeilDiv(inner(), 128), parts) * 128; }

  Gather left, right;
  Gather result;           // has one tap, and no element outside
  DeviceAddress bias = 0;  // float [group][column], or 0
  int32_t groups = 1;
  // Split-K: part i of the sum goes to the result plus i * part_stride elements, and a SumOp adds them.
  int32_t parts = 1, part_stride = 0;
  Element element = Element::kF16;
  Element result_element = Element::kF16;  // `element` or kF32
  uint8_t relu = 0;                        // NaN gives 0
  uint8_t unused = 0;
  ProductTile tile;  // the CPU and the reference need none
};

// result[i] = the sum of parts[p * count + i]. A back end adds them in the same order each time.
struct SumOp {
  DeviceAddress parts;  // floats
  DeviceAddress result;
  int32_t count, part_count;
  Element element;
  uint8_t unused[7] = {};
};

// [batch][rows][columns] to [batch][columns][rows], between two buffers.
struct TransposeOp {
  DeviceAddress from, to;
  int32_t batches, rows, columns;
  int32_t element_bytes;  // 1, 2 or 4
};

}  // namespace d4r
