// Reads and writes one pixel of any PixelFormat. Every back end uses these for the formats that it has no
// faster path for.
#pragma once

#include "kernels/base/image.h"
#include "kernels/base/scalar.h"

namespace d4r {
namespace pixel_detail {

template <typename Word, int kCount>
struct alignas(sizeof(Word) * kCount) Words {
  Word word[kCount];
};

// A GPU faults on a misaligned access, so those go byte by byte.
template <typename T, bool kAligned>
D4R_INLINE T Read(DeviceAddress address) {
  if (kAligned || address % sizeof(T) == 0) return *At<const T>(address);
  T value;
  __builtin_memcpy(&value, At<const uint8_t>(address), sizeof value);
  return value;
}

template <typename T>
D4R_INLINE void Write(DeviceAddress address, const T& value) {
  if (address % sizeof(T) == 0) {
    *At<T>(address) = value;
  } else {
    __builtin_memcpy(At<uint8_t>(address), &value, sizeof value);
  }
}

D4R_INLINE uint32_t WordOf(float value) { return BitCast<uint32_t>(value); }
D4R_INLINE float FloatOf(uint32_t word) { return BitCast<float>(word); }

#define D4R_RULE D4R_INLINE
#include "kernels/ops/math/scalar/formats-inl.h"
#undef D4R_RULE

}  // namespace pixel_detail

D4R_INLINE DeviceAddress RowAddress(const Image& image, int y) {
  return image.address + static_cast<uint64_t>(static_cast<uint32_t>(y)) * image.pitch;
}

D4R_INLINE bool IsAligned(const Image& image, uint32_t bytes) {
  return (static_cast<uint32_t>(image.address) | image.pitch) % bytes == 0;
}

// Channels that the format lacks read as 0, alpha as 1. kAligned promises IsAligned(image, pixel size).
template <bool kAligned = false>
D4R_INLINE Float4 LoadPixel(const Image& image, int x, int y) {
  using namespace pixel_detail;
  const DeviceAddress at = RowAddress(image, y) + static_cast<uint32_t>(x * BytesPerPixel(image.format));
  switch (image.format) {
    case PixelFormat::kRgba16F: {
      const auto halves = Read<Words<uint16_t, 4>, kAligned>(at);
      return {HalfToFloat(halves.word[0]), HalfToFloat(halves.word[1]), HalfToFloat(halves.word[2]),
              HalfToFloat(halves.word[3])};
    }
    case PixelFormat::kRgba32F:
      return BitCast<Float4>(Read<Words<float, 4>, kAligned>(at));
    case PixelFormat::kRg32F: {
      const auto floats = Read<Words<float, 2>, kAligned>(at);
      return {floats.word[0], floats.word[1], 0, 1};
    }
    case PixelFormat::kR16F:
      return {HalfToFloat(Read<uint16_t, kAligned>(at)), 0, 0, 1};
    case PixelFormat::kR16Unorm:
      return {FromUnorm(Read<uint16_t, kAligned>(at), 0, 16), 0, 0, 1};
    case PixelFormat::kR8Unorm:
      return {FromUnorm(*At<const uint8_t>(at), 0, 8), 0, 0, 1};
    default:
      break;
  }
  const auto word = Read<uint32_t, kAligned>(at);
  switch (image.format) {
    case PixelFormat::kR11G11B10F:
      return {FromSmallFloat(word, 0, 11), FromSmallFloat(word, 11, 11), FromSmallFloat(word, 22, 10), 1};
    case PixelFormat::kRgb10A2:
      return {FromUnorm(word, 0, 10), FromUnorm(word, 10, 10), FromUnorm(word, 20, 10),
              FromUnorm(word, 30, 2)};
    case PixelFormat::kRgba8:
      return {FromUnorm(word, 0, 8), FromUnorm(word, 8, 8), FromUnorm(word, 16, 8), FromUnorm(word, 24, 8)};
    case PixelFormat::kBgra8:
      return {FromUnorm(word, 16, 8), FromUnorm(word, 8, 8), FromUnorm(word, 0, 8), FromUnorm(word, 24, 8)};
    case PixelFormat::kRgb9E5:
      return FromRgb9E5(word);
    case PixelFormat::kRg16F:
      return {HalfToFloat(static_cast<uint16_t>(word)), HalfToFloat(static_cast<uint16_t>(word >> 16)), 0, 1};
    case PixelFormat::kR24UnormX8:
      return {FromUnorm(word, 0, 24), 0, 0, 1};
    default:
      return {BitCast<float>(word), 0, 0, 1};
  }
}

// For colour formats. Values beyond the format's range saturate.
D4R_INLINE void StorePixel(const Image& image, int x, int y, Float4 p) {
  using namespace pixel_detail;
  const DeviceAddress at = RowAddress(image, y) + static_cast<uint32_t>(x * BytesPerPixel(image.format));
  uint32_t word = 0;
  switch (image.format) {
    case PixelFormat::kRgba16F:
      Write(at, Words<uint16_t, 4>{{FloatToHalf(Saturate(p.x, kLargestHalf)),
                                    FloatToHalf(Saturate(p.y, kLargestHalf)),
                                    FloatToHalf(Saturate(p.z, kLargestHalf)), FloatToHalf(p.w)}});
      return;
    case PixelFormat::kRgba32F:
      Write(at, Words<float, 4>{{Saturate(p.x, 3e38F), Saturate(p.y, 3e38F), Saturate(p.z, 3e38F), p.w}});
      return;
    case PixelFormat::kR11G11B10F:
      word = ToSmallFloat(p.x, 0, 11) | ToSmallFloat(p.y, 11, 11) | ToSmallFloat(p.z, 22, 10);
      break;
    case PixelFormat::kRgb10A2:
      word = ToUnorm(p.x, 0, 10) | ToUnorm(p.y, 10, 10) | ToUnorm(p.z, 20, 10) | ToUnorm(p.w, 30, 2);
      break;
    case PixelFormat::kBgra8:
      word = ToUnorm(p.x, 16, 8) | ToUnorm(p.y, 8, 8) | ToUnorm(p.z, 0, 8) | ToUnorm(p.w, 24, 8);
      break;
    case PixelFormat::kRgb9E5:
      word = ToRgb9E5(p);
      break;
    default:
      word = ToUnorm(p.x, 0, 8) | ToUnorm(p.y, 8, 8) | ToUnorm(p.z, 16, 8) | ToUnorm(p.w, 24, 8);
  }
  Write(at, word);
}

}  // namespace d4r
