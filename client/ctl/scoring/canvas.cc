#include "client/ctl/scoring/canvas.h"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"

namespace d4r::clip {

void Canvas::Fill(const Rectangle& area, Rgb color) {
  for (int y = std::max(area.y, 0); y < std::min(area.y + area.size.height, size_.height); ++y) {
    for (int x = std::max(area.x, 0); x < std::min(area.x + area.size.width, size_.width); ++x) {
      pixels_[static_cast<size_t>(y) * size_.width + x] = color;
    }
  }
}

void Canvas::Outline(const Rectangle& area, Rgb color) {
  constexpr int kThickness = 2;
  const Size across = {area.size.width + 2 * kThickness, kThickness};
  const Size down = {kThickness, area.size.height};
  Fill({area.x - kThickness, area.y - kThickness, across}, color);
  Fill({area.x - kThickness, area.y + area.size.height, across}, color);
  Fill({area.x - kThickness, area.y, down}, color);
  Fill({area.x + area.size.width, area.y, down}, color);
}

void Canvas::Write(int x, int y, absl::string_view text, Rgb color) {
  constexpr int kScale = 2;
  constexpr int kMaxStrokesPerLetter = 16;
  struct Vertex {
    float x, y, z;
    uint32_t color;
  };
  using Stroke = std::array<Vertex, 4>;  // clockwise from the top left

  std::string ascii(text);
  std::ranges::replace_if(ascii, [](char c) { return !absl::ascii_isprint(c); }, '?');
  std::vector<Stroke> strokes(ascii.size() * kMaxStrokesPerLetter);
  strokes.resize(stb_easy_font_print(0, 0, ascii.data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(Stroke))));
  const auto scaled = [](float length) { return static_cast<int>(length) * kScale; };
  for (const Stroke& stroke : strokes) {
    const Vertex& from = stroke[0];
    const Vertex& to = stroke[2];
    Fill({x + scaled(from.x), y + scaled(from.y), {scaled(to.x - from.x), scaled(to.y - from.y)}}, color);
  }
}

}  // namespace d4r::clip
