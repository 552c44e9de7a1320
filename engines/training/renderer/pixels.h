// What the camera sees: the reference, and what a game would hand over. Places and motion are in pixels of
// the picture.
#pragma once

#include "engines/training/renderer/lighting.h"

namespace d4r::scenes {

using Motion = Point;

struct GameSample {
  Vec color;
  Motion motion;
  float inverted_depth;
};
constexpr int kSampleChannels = sizeof(GameSample) / sizeof(float);

struct Guides {
  Vec albedo, specular_albedo, normal;
  float roughness;
  Motion specular_motion;  // of what a mirror there would show
};

struct Sight {
  float x, y;
  Vec direction;
  Hit hit;
  Surface surface;  // if there is a hit
  float depth;
};

// What a game compares transparency with, at a render pixel: 0 to 1.
D4R_TRACE float DitherAt(const Moment& moment, int x, int y) {
  const Habits& habits = moment.scene.habits;
  const float time = habits.moving_dither ? moment.time : 0;
  if (!habits.ordered_dither) {
    const float slope = 0.0671106F * static_cast<float>(x) + 0.0058372F * static_cast<float>(y);
    return Fraction(52.98292F * Fraction(slope) + 0.618034F * time);
  }
  const int crossed = x ^ y;
  const int rank = (crossed & 1) * 8 + (y & 1) * 4 + (crossed & 2) + (y & 2) / 2;
  return Fraction((static_cast<float>(rank) + 0.5F + 7 * time) / 16);
}

D4R_TRACE Sight Look(const Moment& moment, float x, float y, float dither, float mip_width) {
  const auto side = static_cast<float>(moment.side);
  Sight sight = {x, y, Unit(moment.camera.ToWorld({x / side - 0.5F, 0.5F - y / side, moment.scene.focal}))};
  sight.hit = Trace(moment, moment.camera.position, sight.direction, kFarthestHit, dither);
  sight.depth = sight.hit.distance * Dot(sight.direction, moment.camera.ahead);
  if (sight.hit.object >= 0) {
    sight.surface = SurfaceAt(moment, moment.camera.position, sight.direction, sight.hit, true, mip_width);
  }
  return sight;
}

D4R_TRACE Vec WithParticles(const Moment& moment, const Sight& sight, Vec radiance) {
  for (const Particle& particle : moment.scene.particles) {
    if (moment.time < particle.first_frame || moment.time > particle.last_frame) continue;
    const Vec place = particle.place + particle.velocity * (moment.time - particle.first_frame);
    const float inside =
        1 - (Square(sight.x - place.x) + Square(sight.y - place.y)) / Square(particle.radius);
    if (place.z < sight.depth) {
      radiance = Mix(radiance, particle.radiance, particle.opacity * Saturate(particle.hardness * inside));
    }
  }
  return radiance;
}

// The mean of `paths` paths from `key` on; with no paths, the surface is rasterised.
D4R_TRACE Vec Radiance(const Moment& moment, const Sight& sight, PathKey key, int paths) {
  const Scene& scene = moment.scene;
  Vec radiance = Grey(0);
  if (sight.hit.object < 0) {
    radiance = Sky(scene, sight.direction) * scene.sky_boost;
  } else if (paths == 0) {
    radiance = Rasterize(moment, sight.hit, sight.surface);
  } else {
    for (int i = 0; i < paths; ++i, ++key.index) {
      radiance = radiance + FollowPath(moment, sight.surface, key) * (1 / static_cast<float>(paths));
    }
  }
  radiance = WithParticles(moment, sight, radiance);
  if (scene.habits.white == 0) return radiance;
  return (Grey(1) - Vec{expf(-2 * radiance.x), expf(-2 * radiance.y), expf(-2 * radiance.z)}) *
         scene.habits.white;
}

// The mean over a pixel's square, from a rotated grid of taps x taps rays with `paths` each. The little noise
// that is left stays the same from frame to frame, so that it does not count as flicker.
D4R_TRACE Vec ReferencePixel(const Moment& moment, int x, int y, int taps, int paths, uint32_t seed) {
  const auto count = static_cast<float>(taps * taps);
  Vec sum = Grey(0);
  for (int tap = 0; tap < taps * taps; ++tap) {
    const Point offset = RotatedGrid(tap, taps);
    const float dither = (static_cast<float>(7 * tap % (taps * taps)) + 0.5F) / count;
    const Sight sight =
        Look(moment, static_cast<float>(x) + offset.x, static_cast<float>(y) + offset.y, dither, 0);
    sum = sum + Radiance(moment, sight, {seed, tap * paths, true}, paths);
  }
  return sum * (1 / count);
}

// Where the point of a hit was a frame ago. The sky is far away along `direction`.
D4R_TRACE Vec PointBefore(const Moment& moment, const Hit& hit, Vec direction) {
  if (hit.object < 0) return direction * kFarthestHit;
  const Pose pose = moment.scene.objects[hit.object].path.At(moment.time - 1);
  return pose.position + pose.ToWorld(hit.point);
}

D4R_TRACE Motion MotionFrom(const Moment& moment, const Sight& sight, Vec point_before) {
  const Pose camera = moment.scene.camera.At(moment.time - 1);
  const Vec before = camera.ToLocal(point_before - camera.position);
  const auto side = static_cast<float>(moment.side);
  const float projection = moment.scene.focal * side / fmaxf(before.z, kNearestHit);
  return {0.5F * side + before.x * projection - sight.x, 0.5F * side - before.y * projection - sight.y};
}

// As it comes back from 8 bits with a gamma of 2.2.
D4R_TRACE Vec ThroughBytes(Vec color) {
  const auto round = [](float value) {
    return powf(rintf(255 * powf(Saturate(value), 1 / 2.2F)) / 255, 2.2F);
  };
  return {round(color.x), round(color.y), round(color.z)};
}

D4R_TRACE GameSample SampleAt(const Moment& moment, const Sight& sight, int paths, uint32_t seed) {
  const float noise = 3.46F * moment.scene.habits.grain * (ToUnit(seed) - 0.5F);
  const Vec color = Radiance(moment, sight, {seed, 0, paths > 2}, paths) * (1 + noise);
  return {moment.scene.habits.byte_color ? ThroughBytes(color) : color,
          MotionFrom(moment, sight, PointBefore(moment, sight.hit, sight.direction)),
          sight.hit.object < 0 ? 0 : 0.1F / fmaxf(sight.depth, 0.1F)};
}

D4R_TRACE Guides GuidesAt(const Moment& moment, const Sight& sight) {
  const Habits& habits = moment.scene.habits;
  const Vec before = PointBefore(moment, sight.hit, sight.direction);
  if (sight.hit.object < 0) {
    return {Grey(habits.sky_albedo), Grey(0), Grey(0), 0, MotionFrom(moment, sight, before)};
  }
  const Surface& surface = sight.surface;
  const Vec direction = Reflect(sight.direction, surface.face);
  const Hit mirrored = Trace(moment, surface.point, direction);
  const Vec image = before + Reflect(PointBefore(moment, mirrored, direction) - before, surface.face);
  const auto store = [&](float value) {
    return habits.byte_guides ? rintf(255 * Saturate(value)) / 255 : Saturate(value);
  };
  const auto store_color = [&](Vec color) { return Vec{store(color.x), store(color.y), store(color.z)}; };
  return {.albedo = store_color(surface.diffuse),
          .specular_albedo = store_color(SpecularAlbedo(surface, habits.specular_loss)),
          .normal = habits.view_normals ? moment.camera.ToLocal(surface.normal) : surface.normal,
          .roughness = store(surface.roughness),
          .specular_motion = MotionFrom(moment, sight, image)};
}

}  // namespace d4r::scenes
