// Draws a random animated scene from a seed. Sizes and speeds are chosen in pixels of the picture, so that
// every scene has detail near the limit of what its samples can show.
#pragma once

#include "engines/training/renderer/scene.h"

namespace d4r::scenes {

constexpr float kReach = 7;  // from the camera to the middle of the scene

// What the parts of a scene are drawn to fit.
struct Stage {
  // The world size of a pixel at a point.
  D4R_TRACE float PixelAt(Vec point) const {
    return fmaxf(Dot(point - camera.position, camera.ahead), 2) / (kReach * side) * width;
  }

  Pose camera;
  Vec middle;
  float width;  // of the view, at the middle
  float side;
  bool still;
  // A yard's objects stand close together between walls, so they shade and mirror each other. Otherwise
  // they float at all depths, which gives the most parallax.
  bool yard;
  bool thicket;  // most objects are foliage, fences and wires
};

D4R_TRACE Material DrawMaterial(Dice& dice, float pixel, bool still) {
  const bool metal = dice.Chance(0.17F);
  const bool polished = dice.Chance(metal ? 0.7F : 0.25F);
  const float roughness = polished ? dice.LogUniform(0.03F, 0.45F) : dice.Uniform(0.4F, 1);
  const float dirt = dice.Sometimes(0.6F, 0.05F, 0.7F);
  Material material = {.color = dice.Color(),
                       .ink = dice.Color(),
                       .pattern = static_cast<Pattern>(dice.Uniform(0, kPatternCount + 3)),
                       .frequency = 1 / (dice.LogUniform(2.5F, 36) * pixel),
                       .variant = dice.Uniform(),
                       .scroll = still ? 0 : dice.Sometimes(0.03F, 0.01F, 0.3F),
                       .dirt = dice.Box(0.7F, 1) * dirt,
                       .bumps = dice.Sometimes(0.25F, 0.05F, 0.8F),
                       .roughness = roughness,
                       .ink_roughness = dice.Chance(0.25F) ? dice.Uniform(0.1F, 1) : roughness,
                       .metal = metal ? 1.F : 0.F,
                       .reflectance = polished || dice.Chance(0.8F) ? 0.04F : 0,
                       .glow = dice.Sometimes(0.04F, 1, 60),
                       .screen = metal ? 0 : dice.Sometimes(0.05F, 0.5F, 8)};
  if (metal) material.color = Mix(material.color, Grey(1), dice.Uniform(0.1F, 0.9F));
  if (metal && dice.Chance(0.6F)) material.pattern = Pattern::kPlain;
  return material;
}

D4R_TRACE Pattern DrawHoles(Dice& dice) {
  const float kind = dice.Uniform();
  if (kind < 0.55F) return kind < 0.35F ? Pattern::kFoliage : Pattern::kBlades;
  return kind < 0.72F ? Pattern::kStripes : kind < 0.86F ? Pattern::kMesh : Pattern::kGrid;
}

D4R_TRACE void DrawShape(Dice& dice, const Stage& stage, float pixel, Object& object) {
  const bool rod = dice.Chance(stage.thicket ? 0.3F : 0.25F);
  const bool cutout = !rod && dice.Chance(stage.thicket ? 0.75F : 0.25F);
  object.shape = dice.Chance(0.35F) ? Shape::kCylinder : Shape::kBox;
  if (!rod && dice.Chance(0.32F)) object.shape = Shape::kSphere;
  if (cutout) object.shape = Shape::kCutout;
  Vec size = {dice.LogUniform(4, 44), dice.LogUniform(4, 44), dice.LogUniform(4, 44)};
  if (rod) size = {dice.LogUniform(0.2F, 2.4F), dice.Uniform(30, 160), dice.LogUniform(0.2F, 2.4F)};
  if (rod && stage.thicket) size = size * Vec{0.6F, 1, 0.6F};
  if (cutout) size = size * Vec{1, 1, 0} + (stage.thicket ? Vec{8, 8, 0.1F} : Vec{0, 0, 0.1F});
  if (object.shape == Shape::kCylinder) size.z = size.x = fminf(size.x, size.z);
  if (object.shape == Shape::kSphere) size = Grey(size.x);
  object.half_size = size * pixel;
  object.holes = DrawHoles(dice);
  object.hole_frequency = 1 / (dice.LogUniform(3, 18) * pixel);
  object.hole_variant = dice.Uniform();
  object.sway = stage.still ? 0 : dice.Sometimes(0.1F, 0.05F, 0.8F);
  // In sixteenths, which a reference's rays hit exactly.
  object.transparency = dice.Chance(0.03F) ? floorf(dice.Uniform(2, 15)) / 16 : 0;
}

D4R_TRACE Vec DrawPlace(Dice& dice, const Stage& stage) {
  const Vec spread = dice.Box(-0.8F, 0.8F);
  const float depth =
      stage.yard ? kReach + spread.z * fminf(1.5F * stage.width, 4) : dice.LogUniform(2.5F, 14);
  const float width = stage.width * depth / kReach;
  const Vec place =
      stage.camera.position + stage.camera.ToWorld({spread.x * width, 0.85F * spread.y * width, depth});
  return {place.x, fabsf(place.y), place.z};
}

D4R_TRACE Object DrawObject(Dice& dice, const Stage& stage) {
  const Vec place = DrawPlace(dice, stage);
  const float pixel = stage.PixelAt(place);
  const float speed = stage.still ? 0 : dice.Sometimes(stage.yard ? 0.12F : 0.2F, 0.2F, 6);
  const bool stands = stage.yard && dice.Chance(0.6F);
  const Vec tilts = {1, !stands && dice.Chance(0.4F) ? 1.F : 0.F, !stands && dice.Chance(0.4F) ? 1.F : 0.F};
  Object object = {.path = {place, dice.Bell() * (speed * pixel), dice.Box(-1.5F, 1.5F) * tilts,
                            dice.Bell() * tilts * (speed * 0.01F)},
                   .material = DrawMaterial(dice, pixel, stage.still)};
  DrawShape(dice, stage, pixel, object);
  if (stands) {
    object.path.position.y = object.half_size.y;
    object.path.velocity.y = 0;
  }
  return object;
}

// A lamp of a few pixels, far brighter than all around it.
D4R_TRACE Object DrawBulb(Dice& dice, const Stage& stage) {
  const Vec place = DrawPlace(dice, stage);
  return {.path = {.position = place},
          .shape = Shape::kSphere,
          .half_size = Grey(dice.LogUniform(0.6F, 3.5F) * stage.PixelAt(place)),
          .material = {.color = dice.Box(0.4F, 1),
                       .pattern = Pattern::kPlain,
                       .roughness = 1,
                       .glow = dice.LogUniform(4, 1500)}};
}

D4R_TRACE Object DrawWall(Dice& dice, const Stage& stage, Vec foot, float yaw, float height) {
  return {.path = {.position = foot, .angles = {yaw, 0, 0}},
          .shape = Shape::kBox,
          .half_size = {60, height, 0.01F},
          .material = DrawMaterial(dice, stage.PixelAt(foot), stage.still)};
}

// Replaces the first objects with the ground, walls, and a canopy that dapples the sunlight.
D4R_TRACE void DrawSurroundings(Dice& dice, const Stage& stage, Scene& scene) {
  const float pixel = stage.PixelAt(stage.middle);
  scene.objects[0] = {.path = {.angles = {dice.Uniform(-1.5F, 1.5F), 0, 0}},
                      .shape = Shape::kGround,
                      .material = DrawMaterial(dice, 1.3F * pixel, stage.still)};
  if (dice.Chance(stage.yard ? 0.85F : 0.7F)) {
    const float depth = stage.yard ? stage.middle.z + dice.Uniform(0.2F, 1.5F) * stage.width : 15;
    const float yaw = dice.Uniform(-0.9F, 0.9F);
    const float height = stage.yard ? dice.LogUniform(0.4F, 3) * stage.width : dice.LogUniform(2, 60);
    scene.objects[1] = DrawWall(dice, stage, {0, 0, depth}, yaw, height);
  }
  if (!stage.yard) return;
  if (dice.Chance(0.6F)) {
    const float hand = dice.Sign();
    const Vec foot = {hand * dice.Uniform(0.3F, 1.2F) * stage.width, 0, stage.middle.z};
    const float yaw = hand * dice.Uniform(0.9F, 1.5F);
    scene.objects[2] = DrawWall(dice, stage, foot, yaw, dice.LogUniform(0.3F, 2) * stage.width);
  }
  if (dice.Chance(0.35F)) {
    Object& canopy = scene.objects[3];
    const Vec offset = Unit(scene.sun_direction) * 1.5F;
    canopy.path = {.position = stage.middle + (offset + dice.Box(-0.4F, 0.4F)) * stage.width,
                   .angles = {dice.Uniform(-1.5F, 1.5F), 0.5F * kPi, 0}};
    canopy.shape = Shape::kCutout;
    canopy.half_size = Vec{dice.Uniform(0.3F, 1), dice.Uniform(0.3F, 1), 1e-3F} * stage.width;
    canopy.hole_frequency = 1 / (dice.LogUniform(8, 50) * pixel);
  }
}

D4R_TRACE Particle DrawParticle(Dice& dice, const Stage& stage) {
  const bool smoke = dice.Chance(0.3F);
  const float first_frame = floorf(dice.Uniform(0, 30));
  const Vec place = {dice.Uniform(0, stage.side), dice.Uniform(0, stage.side), dice.LogUniform(2, 9)};
  const float speed = dice.Sometimes(0.7F, 0.2F, 6);
  const float brightness = smoke ? 1 : dice.LogUniform(2, 50000);
  return {.place = place,
          .velocity = dice.Bell() * Vec{speed, speed, 0},
          .radiance = dice.Color() * brightness,
          .radius = smoke ? dice.LogUniform(6, 40) : dice.LogUniform(1, 10),
          .opacity = stage.still || dice.Chance(0.75F) ? 0 : dice.Uniform(0.2F, 1),
          .hardness = smoke ? dice.LogUniform(1, 8) : 100,
          .first_frame = first_frame,
          .last_frame = first_frame + dice.Sometimes(smoke ? 1 : 0.6F, smoke ? 8 : 1, 24)};
}

D4R_TRACE void DrawLights(Dice& dice, const Stage& stage, Scene& scene) {
  scene.sun_direction = {dice.Uniform(-1, 1), dice.Uniform(0.3F, 1.2F), dice.Uniform(-1, 0.5F)};
  scene.sun_drift = {stage.still ? 0 : dice.Sometimes(0.08F, 0.001F, 0.03F), 0, 0};
  scene.sun_flicker = stage.still ? 0 : dice.Sometimes(0.04F, 0.05F, 0.8F);
  scene.sun_radius = dice.LogUniform(0.004F, 0.15F);
  const bool night = dice.Chance(0.12F);
  // A few scenes are nearly black under a bright sky.
  scene.sky_boost = dice.Chance(0.04F) ? dice.LogUniform(100, 1e5F) : 1;
  const float daylight = (night ? 0.05F : 1) / scene.sky_boost;
  scene.sun = dice.Box(0.7F, 1);
  scene.sun = scene.sun * (dice.LogUniform(0.4F, 6) * daylight);
  scene.sky = dice.Box(0.55F, 1);
  scene.sky = scene.sky * (dice.LogUniform(0.12F, 1.2F) * daylight);

  scene.lamp_count = night || dice.Chance(0.25F) ? static_cast<int>(dice.Uniform(1, kLamps + 1)) : 0;
  for (Lamp& lamp : scene.lamps) {
    const float speed = stage.still ? 0 : dice.Sometimes(0.2F, 0.2F, 4) * stage.PixelAt(stage.middle);
    const float power = dice.LogUniform(0.05F, 1.5F) * Square(stage.width) / scene.sky_boost;
    lamp = {DrawPlace(dice, stage) + Vec{0, 0.4F, -0.3F} * stage.width, dice.Bell() * speed,
            dice.Box(0.3F, 1) * power, dice.LogUniform(0.01F, 0.25F) * stage.width};
  }
}

D4R_TRACE Habits DrawHabits(Dice& dice, bool path_traced) {
  const bool one_light = dice.Chance(0.5F);
  const float sun_chance = one_light ? dice.Uniform(0.3F, 0.85F) : 1;
  const bool tone_mapped = !path_traced && dice.Chance(0.14F);
  return {
      .grain = path_traced ? 0 : dice.Sometimes(0.25F, 0.01F, 0.15F),
      .mip_width = dice.Sometimes(0.35F, 0.5F, 1.4F),  // the advised bias gives 0.5, and none gives the ratio
      .ordered_dither = dice.Chance(0.5F),
      .moving_dither = dice.Chance(0.7F),
      .white = tone_mapped ? 1 / (1 + dice.Sometimes(0.4F, 1, 100)) : 0,
      .byte_color = tone_mapped && dice.Chance(0.7F),
      .diffuse_bounces = dice.Chance(0.25F) ? 2 : 1,
      .sun_chance = sun_chance,
      .lamp_chance = one_light ? 1 - sun_chance : 1,
      .view_normals = dice.Chance(0.3F),
      .byte_guides = dice.Chance(0.5F),
      .sky_albedo = dice.Sometimes(0.25F, 0.5F, 1),
      .specular_loss = dice.Uniform(0.2F, 0.6F)};
}

// `side` is the picture's, in pixels. Nothing in a `still` scene changes.
D4R_TRACE void DrawScene(uint32_t seed, int side, bool still, bool path_traced, Scene& scene) {
  Dice dice(seed);
  const bool yard = dice.Chance(path_traced ? 0.75F : 0.45F);
  scene.focal = yard ? dice.LogUniform(1, 5) : dice.LogUniform(1.2F, 8);
  const float width = kReach / scene.focal;
  const float pitch = yard ? dice.Uniform(0, 0.55F) : dice.Uniform(-0.1F, 0.45F);
  const float height =
      yard ? kReach * sinf(pitch) + dice.Uniform(0.1F, 0.45F) * width : dice.Uniform(0.7F, 3);
  const float speed = still ? 0 : dice.Sometimes(0.93F, 0.1F, 7) / (scene.focal * static_cast<float>(side));
  scene.camera = {{0, height, 0},
                  dice.Bell() * Vec{4, 0.7F, 6} * speed,
                  {0, pitch, dice.Uniform(-0.04F, 0.04F)},
                  dice.Bell() * Vec{0.7F, 0.4F, 0.5F} * speed};
  scene.camera.velocity.y = fmaxf(scene.camera.velocity.y, -0.02F * height);

  const Pose camera = scene.camera.At(0);
  const Vec middle = camera.position + camera.ahead * kReach;
  const Stage stage = {camera, middle, width, static_cast<float>(side), still, yard, dice.Chance(0.22F)};
  scene.habits = DrawHabits(dice, path_traced);
  DrawLights(dice, stage, scene);
  for (Particle& particle : scene.particles) particle = DrawParticle(dice, stage);
  for (Object& object : scene.objects) object = DrawObject(dice, stage);
  DrawSurroundings(dice, stage, scene);
  const float signs = dice.Sometimes(path_traced ? 0.1F : 0, 0.2F, 0.7F);  // the share of objects
  for (Object& object : scene.objects) {
    if (dice.Chance(signs) && object.material.metal == 0) object.material.screen = dice.LogUniform(0.3F, 6);
  }
  const auto bulbs = static_cast<int>(dice.Sometimes(0.15F, 2, 10));
  for (int i = kObjects - bulbs; i < kObjects; ++i) scene.objects[i] = DrawBulb(dice, stage);
  for (Object& object : scene.objects) {
    const Vec size = object.half_size;
    object.bound_squared = object.shape == Shape::kSphere ? size.x * size.x : Dot(size, size);
    object.material.glow /= scene.sky_boost;
    object.material.screen /= scene.sky_boost;
  }
}

}  // namespace d4r::scenes
