// The size of a picture, as clips and command lines give it.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"

namespace d4r {

inline constexpr int kMaxSide = 8192;

struct Size {
  int width = 0;
  int height = 0;

  size_t pixels() const { return static_cast<size_t>(width) * height; }
  bool FitsIn(Size other) const { return width <= other.width && height <= other.height; }
  std::string ToString() const { return absl::StrCat(width, "x", height); }
  friend bool operator==(const Size&, const Size&) = default;
};

}  // namespace d4r
