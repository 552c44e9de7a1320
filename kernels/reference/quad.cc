#include "kernels/reference/quad.h"

#include <cmath>

#include "kernels/ops/temporal_rules.h"

namespace d4r::reference {
namespace {

float LumaOf(const Vector& color) { return Luma(color[0], color[1], color[2]); }

float Offset(float phase, float scale, int pixel, int tap) {
  return phase + static_cast<float>(tap - 1) - scale * (static_cast<float>(pixel) - 0.5F);
}

float BilinearTone(const Neighborhood& near, int pixel) {
  float tone = 0;
  for (int tap = 0; tap < 9; ++tap) {
    tone += std::max(1 - std::abs(near.OffsetX(pixel, tap)), 0.F) *
            std::max(1 - std::abs(near.OffsetY(pixel, tap)), 0.F) * Squash(LumaOf(near.taps[tap]));
  }
  return tone;
}

}  // namespace

Neighborhood::Neighborhood(DeviceAddress samples, const Sampling& sampling, int quad_x, int quad_y)
    : low(4, kLargestHalf), high(4, 0), scale_x(sampling.scale_x), scale_y(sampling.scale_y) {
  const NearestSample x = FindNearestSample(quad_x, sampling.scale_x, sampling.jitter_x);
  const NearestSample y = FindNearestSample(quad_y, sampling.scale_y, sampling.jitter_y);
  center_x = x.index;
  center_y = y.index;
  phase_x = x.phase;
  phase_y = y.phase;
  for (int tap = 0; tap < 9; ++tap) {
    taps[tap] = Plane{samples, sampling.render, 4}.Load(center_x + tap % 3 - 1, center_y + tap / 3 - 1);
    for (int c = 0; c < 4; ++c) {
      low[c] = std::min(low[c], taps[tap][c]);
      high[c] = std::max(high[c], taps[tap][c]);
    }
  }
}

float Neighborhood::OffsetX(int pixel, int tap) const { return Offset(phase_x, scale_x, pixel % 2, tap % 3); }
float Neighborhood::OffsetY(int pixel, int tap) const { return Offset(phase_y, scale_y, pixel / 2, tap / 3); }

WarpedQuad LoadWarped(const QuadPlanes& warped, int quad_x, int quad_y) {
  WarpedQuad quad = {.memory = warped.memory.Load(quad_x, quad_y)};
  for (int p = 0; p < 4; ++p) quad.pixels[p] = warped.color.Load(2 * quad_x + p % 2, 2 * quad_y + p / 2);
  return quad;
}

float Squash(float x) { return x / std::sqrt(1 + x * x); }

Vector Features(const Neighborhood& near, const WarpedQuad& warped) {
  Vector features;
  const float center = Squash(LumaOf(near.taps[4]));
  for (int tap = 0; tap < 9; ++tap) {
    features.push_back(tap == 4 ? 2 * center - 1 : 4 * (Squash(LumaOf(near.taps[tap])) - center));
  }
  for (const Vector& pixel : warped.pixels) features.push_back(4 * (Squash(LumaOf(pixel)) - center));
  for (int p = 0; p < 4; ++p)
    features.push_back(4 * (Squash(LumaOf(warped.pixels[p])) - BilinearTone(near, p)));
  for (const Vector& pixel : warped.pixels) features.push_back(0.25F * std::log2(pixel[3] + 0.0625F));

  Vector mean(3);
  Vector change(3);
  float outside = 0;
  float range = 0;
  for (int c = 0; c < 3; ++c) {
    for (const Vector& pixel : warped.pixels) mean[c] += 0.25F * pixel[c];
    change[c] = mean[c] - near.taps[4][c];
    outside += std::abs(mean[c] - std::clamp(mean[c], near.low[c], near.high[c]));
    range += near.high[c] - near.low[c];
  }
  const float contrast = 4 / (0.5F + LumaOf(near.high) + LumaOf(mean));
  features.insert(
      features.end(),
      {contrast * (change[0] - change[2]), contrast * (change[1] - 0.5F * (change[0] + change[2])),
       contrast * outside, 2 * near.phase_x, 2 * near.phase_y, 1.5F * (near.scale_x + near.scale_y - 1)});
  features.insert(features.end(), warped.memory.begin(), warped.memory.end());
  features.push_back(0.25F * contrast * range);
  return features;
}

Vector Relu(Vector values) {
  for (float& value : values) value = std::max(value, 0.F);
  return values;
}

}  // namespace d4r::reference
