#include "proto/clip/primaries.h"

#include <ImfChromaticities.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <utility>

namespace d4r::clip {
namespace {

// Throws if the primaries lie on a line.
Imath::M44f ToXyz(const Primaries& p) {
  return Imf::RGBtoXYZ({{p[0], p[1]}, {p[2], p[3]}, {p[4], p[5]}, {p[6], p[7]}}, 1);
}

}  // namespace

bool AreSame(const Primaries& a, const Primaries& b) {
  return std::ranges::equal(a, b, [](float x, float y) { return std::abs(x - y) < 2e-4f; });
}

bool AreUsable(const Primaries& primaries) {
  try {
    const float determinant = ToXyz(primaries).determinant();
    return std::isfinite(determinant) && std::abs(determinant) > 1e-4f;
  } catch (const std::exception&) {
    return false;
  }
}

std::optional<Primaries> PrimariesNamed(absl::string_view id) {
  static constexpr std::pair<absl::string_view, Primaries> kKnown[] = {
      {"lin_rec709_scene", kRec709},
      {"lin_p3d65_scene", {0.68f, 0.32f, 0.265f, 0.69f, 0.15f, 0.06f, 0.3127f, 0.329f}},
      {"lin_rec2020_scene", {0.708f, 0.292f, 0.17f, 0.797f, 0.131f, 0.046f, 0.3127f, 0.329f}},
      {"lin_ap1_scene", {0.713f, 0.293f, 0.165f, 0.83f, 0.128f, 0.044f, 0.32168f, 0.33767f}},
      {"lin_ap0_scene", {0.7347f, 0.2653f, 0, 1, 0.0001f, -0.077f, 0.32168f, 0.33767f}}};
  for (const auto& [name, primaries] : kKnown) {
    if (name == id) return primaries;
  }
  return std::nullopt;
}

Picture Convert(Picture color, const Primaries& from, const Primaries& to) {
  if (AreSame(from, to)) return color;
  const Imath::M44f matrix = ToXyz(from) * ToXyz(to).inverse();
  for (size_t i = 0; i < color.values.size(); i += 3) {
    float* pixel = &color.values[i];
    Imath::V3f converted;
    matrix.multDirMatrix(Imath::V3f(pixel[0], pixel[1], pixel[2]), converted);
    std::ranges::copy(std::array{converted.x, converted.y, converted.z}, pixel);
  }
  return color;
}

}  // namespace d4r::clip
