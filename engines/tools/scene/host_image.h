// Pixels as bytes of any PixelFormat, in ordinary memory.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/ops/pixel_formats.h"

namespace d4r {

struct HostImage {
  // Rows are `padding` bytes longer than their pixels; every byte starts as `fill`.
  HostImage(Extent size, PixelFormat format, int padding = 0, uint8_t fill = 0xff)
      : size(size),
        format(format),
        pitch(size.width * BytesPerPixel(format) + padding),
        bytes(static_cast<size_t>(pitch) * size.height, fill) {}

  HostImage(const std::vector<Float4>& pixels, Extent size, PixelFormat format, int padding = 0)
      : HostImage(size, format, padding) {
    for (int i = 0; i < size.width * size.height; ++i) Set(i % size.width, i / size.width, pixels[i]);
  }

  // The same layout at another address.
  Image At(DeviceAddress address) const { return {address, pitch, format}; }

  // Float formats keep NaN and infinity, unlike an op's output.
  void Set(int x, int y, Float4 pixel) {
    using enum PixelFormat;
    uint8_t* to = &bytes[static_cast<size_t>(y) * pitch + x * BytesPerPixel(format)];
    const uint16_t halves[] = {FloatToHalf(pixel.x), FloatToHalf(pixel.y), FloatToHalf(pixel.z),
                               FloatToHalf(pixel.w)};
    if (format == kRgba32F || format == kRg32F || format == kR32F) {
      std::memcpy(to, &pixel, BytesPerPixel(format));
    } else if (format == kRgba16F || format == kRg16F || format == kR16F) {
      std::memcpy(to, halves, BytesPerPixel(format));
    } else if (format == kR16Unorm || format == kR24UnormX8) {
      const auto word =
          static_cast<uint32_t>(Clamp(pixel.x, 0.F, 1.F) * (format == kR16Unorm ? 65535.0 : 16777215.0));
      std::memcpy(to, &word, BytesPerPixel(format));
    } else if (format == kR8Unorm) {
      *to = static_cast<uint8_t>(pixel_detail::ToUnorm(pixel.x, 0, 8));
    } else {
      StorePixel(At(AddressOf(bytes.data())), x, y, pixel);
    }
  }

  std::vector<Float4> Pixels() const {
    std::vector<Float4> pixels(static_cast<size_t>(size.width) * size.height);
    for (int i = 0; i < size.width * size.height; ++i) {
      pixels[i] = LoadPixel(At(AddressOf(bytes.data())), i % size.width, i / size.width);
    }
    return pixels;
  }

  Extent size;
  PixelFormat format;
  uint32_t pitch;
  std::vector<uint8_t> bytes;
};

}  // namespace d4r
