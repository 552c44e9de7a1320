// Draws a random animated scene from a seed. Sizes and speeds are chosen in pixels of the picture, so that
// every scene has detail near the limit of what its samples can show.
#pragma once

#include "engines/training/renderer/patterns.h"

namespace d4r::scenes {

constexpr int kObjects = 22;  // the first is the ground

enum class Shape : uint8_t { kGround, kSphere, kBox, kCutout };

struct Material {
  Vec color, ink;
  Pattern pattern;
  float frequency, variant;
  float scroll;  // cells a frame: change that no motion vector shows
  float dirt, bumps;
  float gloss, shininess, mirror, glow;
};

struct Object {
  Path path;
  Shape shape;
  Vec half_size;
  float bound_squared;
  Material material;
  Pattern holes;
  float hole_frequency, hole_variant;
  float first_frame, last_frame;
  bool has_vectors;  // particles have neither motion vectors nor depth
};

struct Scene {
  Path camera;
  float focal;  // in picture widths
  Vec sun_direction, sun_drift, sun, sky;
  float sun_flicker;
  float grain;    // noise in the game's frames, not in the reference
  bool filtered;  // textures fade where they are finer than a pixel, as with mip maps
  Object objects[kObjects];
};

// Braces evaluate from left to right, so drawing several numbers inside them is repeatable.
class Dice {
 public:
  D4R_TRACE explicit Dice(uint32_t seed) : state_(Scramble(seed)) {}

  D4R_TRACE float Uniform(float low = 0, float high = 1) {
    state_ += 0x9E3779B9U;
    return Mix(low, high, ToUnit(Scramble(state_)));
  }
  D4R_TRACE float LogUniform(float low, float high) { return low * powf(high / low, Uniform()); }
  D4R_TRACE bool Chance(float probability) { return Uniform() < probability; }
  D4R_TRACE float Sometimes(float probability, float low, float high) {
    return Chance(probability) ? LogUniform(low, high) : 0;
  }
  D4R_TRACE Vec Box(float low, float high) {
    return {Uniform(low, high), Uniform(low, high), Uniform(low, high)};
  }
  // Roughly normal, with variance 1.
  D4R_TRACE Vec Bell() {
    const Vec first = Box(-1.22F, 1.22F);
    return first + Box(-1.22F, 1.22F);
  }
  D4R_TRACE Vec Color() {
    const float brightness = LogUniform(0.05F, 1.2F);
    const Vec hue = Box(Uniform(), 1);
    return hue * hue * brightness;
  }

 private:
  uint32_t state_;
};

// `pixel` is the world size of a pixel at the object.
D4R_TRACE Material DrawMaterial(Dice& dice, float pixel) {
  return {.color = dice.Color(),
          .ink = dice.Color(),
          .pattern = static_cast<Pattern>(dice.Uniform(0, kPatternCount + 2)),
          .frequency = 1 / (dice.LogUniform(2.5F, 36) * pixel),
          .variant = dice.Uniform(),
          .scroll = dice.Sometimes(0.03F, 0.01F, 0.3F),
          .dirt = dice.Sometimes(0.6F, 0.05F, 0.7F),
          .bumps = dice.Sometimes(0.25F, 0.05F, 0.8F),
          .gloss = dice.Sometimes(0.4F, 0.1F, 30),
          .shininess = dice.LogUniform(10, 3000),
          .mirror = dice.Sometimes(0.15F, 0.04F, 0.9F),
          .glow = dice.Sometimes(0.04F, 1, 60)};
}

D4R_TRACE void DrawShape(Dice& dice, float pixel, Object& object) {
  const float kind = dice.Uniform();
  object.shape = kind < 0.2F ? Shape::kSphere : kind < 0.4F ? Shape::kCutout : Shape::kBox;
  Vec size = {dice.LogUniform(4, 44), dice.LogUniform(4, 44), dice.LogUniform(4, 44)};
  if (kind > 0.75F) size = {dice.LogUniform(0.2F, 2.4F), dice.Uniform(30, 160), dice.LogUniform(0.2F, 2.4F)};
  if (object.shape == Shape::kCutout) size.z = 0.1F;
  object.half_size = size * pixel;
  object.holes = kind < 0.28F ? Pattern::kFoliage : kind < 0.34F ? Pattern::kStripes : Pattern::kGrid;
  object.hole_frequency = 1 / (dice.LogUniform(4, 18) * pixel);
  object.hole_variant = dice.Uniform();
}

D4R_TRACE Object DrawObject(Dice& dice, const Scene& scene, int side, bool still) {
  const float depth = dice.LogUniform(2.5F, 14);
  const float pixel = depth / (scene.focal * static_cast<float>(side));
  const Vec place = dice.Box(-0.8F, 0.8F) * (depth / scene.focal);
  const float height = scene.camera.position.y - depth * tanf(scene.camera.angles.y) + 0.85F * place.y;
  const float speed = still ? 0 : dice.Sometimes(0.2F, 0.2F, 6);
  const Vec tilts = {1, dice.Chance(0.4F) ? 1.F : 0.F, dice.Chance(0.4F) ? 1.F : 0.F};
  Object object = {.path = {{place.x, fabsf(height), depth},
                            dice.Bell() * (speed * pixel),
                            dice.Box(-1.5F, 1.5F) * tilts,
                            dice.Bell() * (speed * 0.01F)},
                   .material = DrawMaterial(dice, pixel),
                   .first_frame = -1,
                   .last_frame = 1e9F,
                   .has_vectors = true};
  DrawShape(dice, pixel, object);
  if (!still && dice.Chance(0.06F)) {  // a spark, a flash or a speck
    object.shape = Shape::kSphere;
    object.half_size.x = dice.LogUniform(1, 12) * pixel;
    object.material.glow = dice.Sometimes(0.8F, 2, 50000);
    object.first_frame = floorf(dice.Uniform(0, 30));
    object.last_frame = object.first_frame + dice.Sometimes(0.6F, 1, 20);
    object.has_vectors = false;
  }
  return object;
}

// `side` is the picture's, in pixels. Nothing in a `still` scene changes.
D4R_TRACE void DrawScene(uint32_t seed, int side, bool still, Scene& scene) {
  Dice dice(seed);
  scene.focal = dice.LogUniform(1.2F, 8);
  const float pixels_per_radian = scene.focal * static_cast<float>(side);
  const float speed = still ? 0 : dice.Sometimes(0.93F, 0.1F, 7) / pixels_per_radian;
  scene.camera = {{0, dice.Uniform(0.7F, 3), 0},
                  dice.Bell() * Vec{4, 0.7F, 6} * speed,
                  {0, dice.Uniform(-0.1F, 0.45F), dice.Uniform(-0.04F, 0.04F)},
                  dice.Bell() * Vec{0.7F, 0.4F, 0.5F} * speed};
  scene.camera.velocity.y = fmaxf(scene.camera.velocity.y, -0.015F);
  scene.sun_direction = {dice.Uniform(-1, 1), dice.Uniform(0.3F, 1), dice.Uniform(-1, 0.4F)};
  scene.sun_drift = {still ? 0 : dice.Sometimes(0.08F, 0.001F, 0.03F), 0, 0};
  scene.sun_flicker = still ? 0 : dice.Sometimes(0.05F, 0.05F, 0.8F);
  scene.sun = dice.Box(0.7F, 1);
  scene.sun = scene.sun * dice.LogUniform(0.4F, 6);
  scene.sky = dice.Box(0.55F, 1);
  scene.sky = scene.sky * dice.LogUniform(0.12F, 1.2F);
  scene.grain = dice.Sometimes(0.25F, 0.01F, 0.15F);
  scene.filtered = dice.Chance(0.25F);

  for (Object& object : scene.objects) object = DrawObject(dice, scene, side, still);
  scene.objects[0] = {.path = {.angles = {dice.Uniform(-1.5F, 1.5F), 0, 0}},
                      .shape = Shape::kGround,
                      .material = DrawMaterial(dice, 9 / pixels_per_radian),
                      .has_vectors = true};
  if (dice.Chance(0.7F)) {  // a wall behind everything
    scene.objects[1] = {.path = {.position = {0, 0, 15}, .angles = {dice.Uniform(-0.9F, 0.9F), 0, 0}},
                        .shape = Shape::kBox,
                        .half_size = {60, dice.LogUniform(2, 60), 0.1F},
                        .material = DrawMaterial(dice, 15 / pixels_per_radian),
                        .first_frame = -1,
                        .last_frame = 1e9F,
                        .has_vectors = true};
  }
  for (Object& object : scene.objects) {
    const Vec size = object.half_size;
    object.bound_squared = object.shape == Shape::kSphere ? size.x * size.x : Dot(size, size);
  }
}

}  // namespace d4r::scenes
