#include "client/ctl/scoring/comparison.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace d4r::clip {
namespace {

constexpr int kColumnWidth = 512;
constexpr int kGap = 12;
constexpr int kLeastZoom = 4;
constexpr Rgb kBackground = {24, 24, 28};
constexpr Rgb kTitleColor = {255, 255, 255};
constexpr Rgb kCaptionColor = {175, 180, 190};
constexpr Rgb kCropColors[] = {{255, 196, 0}, {0, 208, 255}};

// 1 for an ordinary scene; otherwise what brings the median to middle grey.
float ViewingGain(const Picture& color, float gain) {
  std::vector<float> lit;
  std::ranges::copy_if(color.values, std::back_inserter(lit),
                       [](float v) { return v > 0 && std::isfinite(v); });
  if (lit.empty()) return 1;
  const auto median = lit.begin() + std::ssize(lit) / 2;
  std::ranges::nth_element(lit, median);
  const float level = *median * gain;
  return level > 0.01f && level < 4 ? 1 : 0.18f / level;
}

double Detail(const Picture& toned, const Rectangle& area) {
  double sum = 0;
  for (int y = area.y + 1; y < area.y + area.size.height; ++y) {
    for (int x = area.x + 1; x < area.x + area.size.width; ++x) {
      const float green = toned.At(x, y)[1];
      sum += std::abs(green - toned.At(x - 1, y)[1]) + std::abs(green - toned.At(x, y - 1)[1]);
    }
  }
  return sum;
}

// The most detailed areas that lie well apart; fewer than there are colours if the frame is tiny. They keep
// off the border, where the scene has only just come into view.
std::vector<Rectangle> ChooseCrops(const Picture& toned, Size crop) {
  const Size step = {(crop.width + 1) / 2, (crop.height + 1) / 2};
  const Size room = {toned.size.width - crop.width, toned.size.height - crop.height};
  const Size margin = {std::min(step.width, room.width / 2), std::min(step.height, room.height / 2)};
  std::vector<std::pair<double, Rectangle>> candidates;
  for (int y = margin.height; y <= room.height - margin.height; y += step.height) {
    for (int x = margin.width; x <= room.width - margin.width; x += step.width) {
      candidates.emplace_back(Detail(toned, {x, y, crop}), Rectangle{x, y, crop});
    }
  }
  std::vector<Rectangle> crops;
  while (!candidates.empty() && crops.size() < std::size(kCropColors)) {
    const Rectangle best =
        std::ranges::max_element(candidates, {}, [](const auto& c) { return c.first; })->second;
    crops.push_back(best);
    std::erase_if(candidates, [&](const auto& other) {
      return std::abs(other.second.x - best.x) <= crop.width &&
             std::abs(other.second.y - best.y) <= crop.height;
    });
  }
  return crops;
}

// The pixels, first and past the last, that a cell of the target covers along one axis: at least one.
std::pair<int, int> Covered(double start, double step, int cell, int limit) {
  const int first = std::min(static_cast<int>(start + step * cell + std::min(step, 1.0) / 2), limit - 1);
  if (step <= 1) return {first, first + 1};
  return {first, std::clamp(static_cast<int>(std::lround(start + step * (cell + 1))), first + 1, limit)};
}

// Draws `source`, an area of the output's grid. Enlarging repeats pixels, so that nothing is smoothed over.
void Paint(Canvas& canvas, const Rectangle& target, const Picture& toned, const Rectangle& source,
           Size output) {
  const double scale_x = static_cast<double>(toned.size.width) / output.width;
  const double scale_y = static_cast<double>(toned.size.height) / output.height;
  for (int y = 0; y < target.size.height; ++y) {
    const auto [top, bottom] =
        Covered(source.y * scale_y, source.size.height * scale_y / target.size.height, y, toned.size.height);
    for (int x = 0; x < target.size.width; ++x) {
      const auto [left, right] =
          Covered(source.x * scale_x, source.size.width * scale_x / target.size.width, x, toned.size.width);
      Rgb color;
      for (int c = 0; c < 3; ++c) {
        float sum = 0;
        for (int j = top; j < bottom; ++j) {
          for (int i = left; i < right; ++i) sum += toned.At(i, j)[c];
        }
        color[c] = static_cast<uint8_t>(std::lround(255 * sum / ((bottom - top) * (right - left))));
      }
      canvas.Fill({target.x + x, target.y + y, {1, 1}}, color);
    }
  }
}

int Scaled(int length, double scale) { return std::max(1, static_cast<int>(std::lround(length * scale))); }

}  // namespace

Canvas DrawComparison(const std::vector<Panel>& panels, Size output, ToneCurve curve) {
  if (curve.hdr) curve.gain *= ViewingGain(panels.back().color, curve.gain);

  const double fit = static_cast<double>(kColumnWidth) / std::max(output.width, output.height);
  const Size whole = {Scaled(output.width, fit), Scaled(output.height, fit)};
  int zoom = kLeastZoom;
  while (kColumnWidth / zoom > std::max(output.width / 4, 1)) zoom *= 2;
  const int crop_width = kColumnWidth / zoom;
  const Size crop = {crop_width, std::min(Scaled(crop_width, 9.0 / 16), output.height)};
  const Size enlarged = {crop.width * zoom, crop.height * zoom};
  const Picture guide = curve.Apply(panels.back().color);
  const std::vector<Rectangle> crops =
      guide.size == output ? ChooseCrops(guide, crop) : std::vector<Rectangle>();

  const int top = kGap + 2 * Canvas::kLineHeight;
  Canvas canvas({kGap + static_cast<int>(panels.size()) * (kColumnWidth + kGap),
                 top + whole.height + kGap + static_cast<int>(crops.size()) * (enlarged.height + kGap)},
                kBackground);
  int x = kGap;
  for (const Panel& panel : panels) {
    const Picture toned = curve.Apply(panel.color);
    canvas.Write(x, kGap, panel.title, kTitleColor);
    canvas.Write(x, kGap + Canvas::kLineHeight, panel.caption, kCaptionColor);
    Paint(canvas, {x, top, whole}, toned, {0, 0, output}, output);
    int y = top + whole.height + kGap;
    for (size_t i = 0; i < crops.size(); ++i, y += enlarged.height + kGap) {
      canvas.Outline({x + static_cast<int>(crops[i].x * fit),
                      top + static_cast<int>(crops[i].y * fit),
                      {Scaled(crop.width, fit), Scaled(crop.height, fit)}},
                     kCropColors[i]);
      Paint(canvas, {x, y, enlarged}, toned, crops[i], output);
      canvas.Outline({x, y, enlarged}, kCropColors[i]);
    }
    x += kColumnWidth + kGap;
  }
  return canvas;
}

}  // namespace d4r::clip
