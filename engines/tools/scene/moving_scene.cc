#include "engines/tools/scene/moving_scene.h"

#include <cmath>
#include <random>

namespace d4r {
namespace {

struct Point {
  Float4 color;
  float motion_x, motion_y, depth;  // motion in output pixels
  Float4 normal;
};

float Halton(int index, int base) {
  float value = 0;
  float digit = 1;
  for (; index > 0; index /= base) {
    digit /= static_cast<float>(base);
    value += digit * static_cast<float>(index % base);
  }
  return value;
}

float Wrap(float value, float period) { return value - period * std::floor(value / period); }

Float4 Texture(float u, float v, float variant) {
  const float slanted = u * (0.96F - 0.5F * variant) + v * (0.28F + 0.4F * variant);
  const bool line = Wrap(slanted, 11) < 1.6F;
  const bool check = (Wrap(u + 0.1F * v, 26 + 9 * variant) < 13) != (Wrap(v - 0.1F * u, 18) < 9);
  const float shade =
      (check ? 0.55F : 0.12F) * (line ? 0.25F : 1) * (1 + 0.3F * std::sin(0.5F * v + 0.2F * u));
  return {shade * (1 + variant), shade * 0.8F, shade * (0.5F + 0.02F * Wrap(u, 40)), 0};
}

Point Sample(const MovingScene& scene, float x, float y, int frame) {
  constexpr float kDiscPeriod = 96;
  constexpr float kDiscRadius = 17;
  const float time = scene.speed * static_cast<float>(frame);
  const auto variant = static_cast<float>(scene.variant);
  const float disc_x = Wrap(x - 2.3F * time + 37 * variant, kDiscPeriod) - 30;
  const float disc_y = Wrap(y + 0.7F * time, kDiscPeriod) - 36;
  if (disc_x * disc_x + disc_y * disc_y < kDiscRadius * kDiscRadius) {
    const Float4 ink = Texture(disc_y, disc_x, variant + 1);
    return {{ink.z, 2 * ink.x, 3 * ink.y, 1},
            -2.3F * scene.speed,
            0.7F * scene.speed,
            0.05F,
            {0.6F, 0, 0.8F, 0.4F}};
  }
  // The zoom adds two pixels a frame from one side of the picture to the other, whatever its size.
  const auto zoom = [&](float at) { return 1 + 2 * at / static_cast<float>(scene.output.width + 200); };
  const float u = x * zoom(time) + 0.83F * time;
  const float v = y * zoom(time) + 0.31F * time;
  const float before = time - scene.speed;
  return {Texture(u, v, variant),
          (u - 0.83F * before) / zoom(before) - x,
          (v - 0.31F * before) / zoom(before) - y,
          0.01F,
          {0, 0, 1, 0.8F}};
}

}  // namespace

SceneFrame MovingScene::Render(Extent render, int frame) const {
  SceneFrame result = {render, {Halton(frame % 32 + 1, 2) - 0.5F, Halton(frame % 32 + 1, 3) - 0.5F}};
  const float ratio_x = static_cast<float>(output.width) / static_cast<float>(render.width);
  const float ratio_y = static_cast<float>(output.height) / static_cast<float>(render.height);
  std::mt19937 random(frame);
  std::exponential_distribution<float> bounce(2);
  for (int y = 0; y < render.height; ++y) {
    for (int x = 0; x < render.width; ++x) {
      const Point point = Sample(*this, (static_cast<float>(x) + 0.5F - result.jitter[0]) * ratio_x,
                                 (static_cast<float>(y) + 0.5F - result.jitter[1]) * ratio_y, frame);
      const Float4 color = point.color;
      const float light = noisy ? 0.5F + bounce(random) : 1;
      result.color.push_back({light * color.x, light * color.y, light * color.z, color.w});
      result.diffuse_albedo.push_back(
          {Min(0.4F * color.x, 0.9F), Min(0.4F * color.y, 0.9F), Min(0.4F * color.z, 0.9F), 1});
      result.specular_albedo.push_back({0.01F, 0.01F, 0.01F, 1});
      result.normals.push_back(point.normal);
      result.motion.push_back({point.motion_x / ratio_x, point.motion_y / ratio_y, 0, 0});
      result.depth.push_back({point.depth, 0, 0, 0});
    }
  }
  return result;
}

std::vector<Float4> MovingScene::Reference(int frame) const {
  constexpr int kTaps = 16;
  std::vector<Float4> picture;
  for (int y = 0; y < output.height; ++y) {
    for (int x = 0; x < output.width; ++x) {
      Float4 sum = {};
      for (int tap = 0; tap < kTaps; ++tap) {
        const Float4 color =
            Sample(*this, static_cast<float>(x) + (static_cast<float>(tap) + 0.5F) / kTaps,
                   static_cast<float>(y) + (static_cast<float>(tap * 7 % kTaps) + 0.5F) / kTaps, frame)
                .color;
        sum = {sum.x + color.x / kTaps, sum.y + color.y / kTaps, sum.z + color.z / kTaps,
               sum.w + color.w / kTaps};
      }
      picture.push_back(sum);
    }
  }
  return picture;
}

}  // namespace d4r
