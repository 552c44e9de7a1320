// An 8-bit RGB picture to draw on. Whatever falls outside it is dropped.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

using Rgb = std::array<uint8_t, 3>;

class Canvas {
 public:
  static constexpr int kLineHeight = 24;

  Canvas(Size size, Rgb background) : size_(size), pixels_(size.pixels(), background) {}

  Size size() const { return size_; }
  const std::vector<Rgb>& pixels() const { return pixels_; }

  void Fill(const Rectangle& area, Rgb color);
  void Outline(const Rectangle& area, Rgb color);
  // One line with its top left at (x, y). Characters outside printable ASCII are drawn as '?'.
  void Write(int x, int y, absl::string_view text, Rgb color);

 private:
  Size size_;
  std::vector<Rgb> pixels_;
};

}  // namespace d4r::clip
