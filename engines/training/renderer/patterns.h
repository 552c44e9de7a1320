// Procedural textures: 0 to 1 at (u, v), in cells. `variant`, 0 to 1, sets line widths and the like.
#pragma once

#include "engines/training/renderer/geometry.h"

namespace d4r::scenes {

enum class Pattern : uint8_t {
  kChecks,
  kBricks,
  kStripes,
  kClouds,
  kGlyphs,
  kDots,
  kGrain,
  kFoliage,
  kGrid,
  kCobbles,
  kRings,
  kPlain,
};
constexpr int kPatternCount = static_cast<int>(Pattern::kPlain) + 1;

D4R_TRACE float Cobbles(float u, float v, float variant) {
  float nearest = 9;
  float second = 9;
  float shade = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const float i = floorf(u) + static_cast<float>(corner & 1);
    const float j = floorf(v) + static_cast<float>(corner >> 1);
    const float x = i + 0.6F * Hash(i, j) - 0.3F - u;
    const float y = j + 0.6F * Hash(j + 71, i) - 0.3F - v;
    const float distance = sqrtf(x * x + y * y);
    second = fminf(second, fmaxf(nearest, distance));
    if (distance < nearest) shade = Hash(i + 13, j);
    nearest = fminf(nearest, distance);
  }
  return second - nearest < 0.04F + 0.15F * variant ? 1 : 0.5F * shade;
}

D4R_TRACE float Evaluate(Pattern pattern, float u, float v, float variant) {
  const float i = floorf(u);
  const float j = floorf(v);
  const float a = u - i;
  const float b = v - j;
  const auto ink = [](bool covered) { return covered ? 1.F : 0.F; };
  switch (pattern) {
    case Pattern::kChecks:
      return fabsf(fmodf(i + j, 2));
    case Pattern::kBricks: {
      const float along = 0.5F * (u + fmodf(j, 2));
      const bool mortar = b < 0.05F + 0.2F * variant || along - floorf(along) < 0.03F + 0.1F * variant;
      return mortar ? 1 : 0.35F * Hash(floorf(along), j);
    }
    case Pattern::kStripes:
      return ink(a < 0.08F + 0.5F * variant);
    case Pattern::kClouds:
      return 0.5F * Noise(u, v) + 0.3F * Noise(2.3F * u, 2.3F * v) + 0.2F * Noise(5.1F * u, 5.1F * v);
    case Pattern::kGlyphs:
      return ink(a < 0.75F && b < 0.67F && Hash(floorf(4 * u), floorf(6 * v)) < 0.5F);
    case Pattern::kDots:
      return ink((a - 0.5F) * (a - 0.5F) + (b - 0.5F) * (b - 0.5F) < 0.03F + 0.2F * variant * Hash(i, j));
    case Pattern::kGrain:
      return 0.5F + 0.5F * sinf(6.2832F * a + 9 * variant * Noise(0.5F * u, 0.3F * v));
    case Pattern::kFoliage:
      return ink(Noise(u, v) + 0.3F * Noise(3 * u, 3 * v) > 0.45F + 0.4F * variant);
    case Pattern::kGrid:
      return fminf(a, b) < 0.04F + 0.25F * variant ? 1 : 0.2F * Hash(i, j);
    case Pattern::kCobbles:
      return Cobbles(u, v, variant);
    case Pattern::kRings:
      return ink(fmodf(sqrtf(u * u + v * v), 1) < 0.15F + 0.4F * variant);
    default:
      return variant;
  }
}

}  // namespace d4r::scenes
