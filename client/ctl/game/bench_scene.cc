#include "client/ctl/game/bench_scene.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace d4r::ctl {
namespace {

using clip::Vec2;

// Halton(2, 3) - 0.5.
constexpr Vec2 kJitter[kBenchSceneFrames] = {
    {0, -1.0f / 6}, {-0.25f, 1.0f / 6}, {0.25f, -7.0f / 18}, {-0.375f, -1.0f / 18}};

// Lengths are in render pixels.
constexpr float kDiscSpacing = 96;
constexpr float kDiscRadius = 30;

struct Plane {
  Plane(int frame, float orbit, float depth, uint32_t seed) : depth(depth), seed(seed) {
    const auto place = [orbit](int at) {
      const float angle = std::copysign(2 * std::numbers::pi_v<float>, orbit) * at / kBenchSceneFrames + 0.4f;
      return Vec2{orbit * std::cos(angle), orbit * std::sin(angle)};
    };
    offset = place(frame);
    motion = {place(frame - 1)[0] - offset[0], place(frame - 1)[1] - offset[1]};
  }

  float depth;
  uint32_t seed;
  Vec2 offset;
  Vec2 motion;
};

// A value from 0 to 1 for each square of a grid.
float Tile(float x, float y, float side, uint32_t seed) {
  const auto cell = [side](float p) { return static_cast<uint32_t>(static_cast<int>(std::floor(p / side))); };
  uint32_t hash = cell(x) * 0x9E3779B1 + cell(y) * 0x85EBCA77 + seed * 0xC2B2AE3D;
  hash = (hash ^ hash >> 15) * 0x2C1B3C6D;
  hash = (hash ^ hash >> 12) * 0x297A2D39;
  return static_cast<float>(hash >> 8) / (1 << 24);
}

// Coloured tiles at a slant, grain finer than a pixel, and a few lamps.
void Shade(const Plane& plane, float x, float y, float* rgb) {
  const float u = 0.8f * (x - plane.offset[0]) + 0.6f * (y - plane.offset[1]);
  const float v = 0.8f * (y - plane.offset[1]) - 0.6f * (x - plane.offset[0]);
  const float grain = 0.5f + Tile(u, v, 0.7f, plane.seed);
  const float light = Tile(u, v, 5, plane.seed + 1) > 0.99f ? 40 : 0.6f;
  for (int c = 0; c < 3; ++c) rgb[c] = light * grain * (0.02f + Tile(u, v, 17, plane.seed + 2 + c));
}

bool IsOnDisc(const Plane& discs, float x, float y) {
  const auto from_centre = [](float p) { return p - (std::floor(p / kDiscSpacing) + 0.5f) * kDiscSpacing; };
  const float dx = from_centre(x - discs.offset[0]);
  const float dy = from_centre(y - discs.offset[1]);
  return dx * dx + dy * dy < kDiscRadius * kDiscRadius;
}

// Turns the pixel's colour into albedo under noisy light, on tiles of varied slope and finish.
void AddGuides(const Plane& plane, float x, float y, int frame, int i, int j, clip::FramePixels& pixels) {
  const auto tile = [&](uint32_t seed) {
    return Tile(x - plane.offset[0], y - plane.offset[1], 23, plane.seed + seed);
  };
  const float chance = Tile(i, j, 1, 16 + frame);
  for (int c = 0; c < 3; ++c) {
    float& color = pixels.color.At(i, j)[c];
    pixels.diffuse_albedo.At(i, j)[c] = std::min(color, 1.0f);
    pixels.specular_albedo.At(i, j)[c] = tile(5) > 0.8f ? 0.6f : 0.04f;
    color *= 4 * chance * chance * chance;  // whose mean is 1
  }
  const float slope = tile(6) - 0.5f;
  float* normal = pixels.normals.At(i, j);
  normal[0] = slope;
  normal[2] = std::sqrt(1 - slope * slope);
  *pixels.roughness.At(i, j) = tile(7);
}

}  // namespace

clip::FrameInfo BenchFrameInfo(int frame, clip::Size render) {
  return {.render = render, .jitter = kJitter[frame]};
}

clip::FramePixels RenderBenchFrame(int frame, clip::Size render, clip::Inputs inputs) {
  const Plane background(frame, /*orbit=*/2.3f, /*depth=*/0.01f, /*seed=*/0);
  const Plane discs(frame, /*orbit=*/-6.1f, /*depth=*/0.1f, /*seed=*/8);
  clip::FramePixels pixels = {.color = {render, 3}, .motion = {render, 2}, .depth = {render, 1}};
  const bool guides = inputs == clip::Inputs::kNoisyWithGuides;
  if (guides) {
    pixels.diffuse_albedo = pixels.specular_albedo = pixels.normals = {render, 3};
    pixels.roughness = {render, 1};
  }
  for (int j = 0; j < render.height; ++j) {
    for (int i = 0; i < render.width; ++i) {
      const float x = i + 0.5f - kJitter[frame][0];
      const float y = j + 0.5f - kJitter[frame][1];
      const Plane& plane = IsOnDisc(discs, x, y) ? discs : background;
      Shade(plane, x, y, pixels.color.At(i, j));
      pixels.motion.At(i, j)[0] = plane.motion[0];
      pixels.motion.At(i, j)[1] = plane.motion[1];
      *pixels.depth.At(i, j) = plane.depth;
      if (guides) AddGuides(plane, x, y, frame, i, j, pixels);
    }
  }
  return pixels;
}

}  // namespace d4r::ctl
