// Ray-traces one frame of a scene: sun, hard shadows, sky light and one mirror bounce.
#pragma once

#include "engines/training/renderer/scene.h"

namespace d4r::scenes {

// A scene at one time.
struct Moment {
  Scene scene;
  float time;
  int side;
  Pose camera;
  Pose poses[kObjects];
};

struct Hit {
  float distance;
  int object;         // -1: the sky
  Vec point, normal;  // in the object's frame
};

// What a game would hand over for one pixel. Motion is in pixels of the picture.
struct GameSample {
  Vec color;
  float motion_x, motion_y, inverted_depth;
};

constexpr float kNearestHit = 1e-3F;

D4R_TRACE void HitBox(const Object& object, int index, Vec from, Vec direction, Hit& hit) {
  const Vec inverse = {1 / direction.x, 1 / direction.y, 1 / direction.z};
  const Vec middle = from * inverse * -1;
  const Vec reach = Vec{fabsf(inverse.x), fabsf(inverse.y), fabsf(inverse.z)} * object.half_size;
  const Vec enter = middle - reach;
  const Vec leave = middle + reach;
  const float distance = fmaxf(enter.x, fmaxf(enter.y, enter.z));
  if (distance < kNearestHit || distance > fminf(fminf(leave.x, leave.y), fminf(leave.z, hit.distance)))
    return;
  const Vec point = from + direction * distance;
  if (object.shape == Shape::kCutout &&
      Evaluate(object.holes, point.x * object.hole_frequency, point.y * object.hole_frequency,
               object.hole_variant) < 0.5F) {
    return;
  }
  Vec normal = {0, 0, -copysignf(1, direction.z)};
  if (distance == enter.y) normal = {0, -copysignf(1, direction.y), 0};
  if (distance == enter.x) normal = {-copysignf(1, direction.x), 0, 0};
  hit = {distance, index, point, normal};
}

D4R_TRACE Hit Trace(const Moment& moment, Vec from, Vec direction, bool with_particles) {
  Hit hit = {.distance = 1e9F, .object = -1};
  if (direction.y < -1e-5F) {
    const float distance = -from.y / direction.y;
    hit = {distance, 0, moment.poses[0].ToLocal(from + direction * distance), {0, 1, 0}};
  }
  for (int i = 1; i < kObjects; ++i) {
    const Object& object = moment.scene.objects[i];
    const Pose& pose = moment.poses[i];
    const Vec offset = from - pose.position;
    const float along = Dot(offset, direction);
    const Vec miss = offset - direction * along;
    const float inside = object.bound_squared - Dot(miss, miss);
    if (inside < 0 || moment.time < object.first_frame || moment.time > object.last_frame) continue;
    if (!object.has_vectors && !with_particles) continue;
    if (object.shape != Shape::kSphere) {
      HitBox(object, i, pose.ToLocal(offset), pose.ToLocal(direction), hit);
    } else if (const float distance = -along - sqrtf(inside);
               distance > kNearestHit && distance < hit.distance) {
      const Vec point = pose.ToLocal(offset + direction * distance);
      hit = {distance, i, point, Unit(point)};
    }
  }
  return hit;
}

struct Shading {
  Vec radiance;
  Vec mirror_normal;
  float mirror;
};

D4R_TRACE Shading Shade(const Moment& moment, Vec from, Vec direction, const Hit& hit, bool with_shadow) {
  const Scene& scene = moment.scene;
  if (hit.object < 0) {
    return {.radiance =
                scene.sky * (1.3F - 0.6F * direction.y + 0.5F * Noise(9 * direction.x, 20 * direction.y))};
  }
  const Material& material = scene.objects[hit.object].material;
  const float u = (fabsf(hit.normal.x) > 0.999F ? hit.point.z : hit.point.x) * material.frequency;
  const float v = (fabsf(hit.normal.y) > 0.999F ? hit.point.z : hit.point.y) * material.frequency;
  const Vec face = moment.poses[hit.object].ToWorld(hit.normal);
  const float facing = fmaxf(-Dot(face, direction), 0.01F);
  const float cells_per_pixel =
      material.frequency * hit.distance / (scene.focal * static_cast<float>(moment.side) * sqrtf(facing));
  const float detail = scene.filtered ? Saturate(1.5F - 3 * cells_per_pixel) : 1;

  const float ink = Evaluate(material.pattern, u + material.scroll * moment.time, v, material.variant);
  const float dirt = Mix(0.5F, Noise(3 * u, 3 * v), detail);
  const Vec albedo = Mix(material.color, material.ink, Mix(0.35F, ink, detail)) * (1 - material.dirt * dirt);
  Vec normal = face;
  if (material.bumps > 0) {
    const Vec tilt = {dirt - 0.5F, Noise(3 * v + 7, 3 * u) - 0.5F, 0.3F * (ink - 0.5F)};
    normal = Unit(face + tilt * (material.bumps * detail));
  }

  const Vec point = from + direction * hit.distance;
  const Vec to_sun = Unit(scene.sun_direction + scene.sun_drift * moment.time);
  float lit = Dot(face, to_sun) > 0 ? fmaxf(Dot(normal, to_sun), 0) : 0;
  if (with_shadow && lit > 0 && Trace(moment, point + face * 2e-3F, to_sun, false).object > 0) lit = 0;
  const Vec sun = scene.sun * (lit * (1 + scene.sun_flicker * sinf(0.7F * moment.time)));
  const float ambient =
      (0.45F + 0.25F * normal.y) * (0.4F + Noise(2 * hit.point.x + hit.point.z, 2 * hit.point.y));
  const float highlight = powf(fmaxf(Dot(normal, Unit(to_sun - direction)), 1e-6F), material.shininess);
  const Vec glow = {material.glow, material.glow, material.glow};
  return {albedo * (scene.sky * ambient + sun + glow) + sun * (material.gloss * highlight), normal,
          material.mirror > 0 ? Mix(material.mirror, 1, powf(1 - fminf(facing, 1), 5)) : 0};
}

// (x, y) in pixels of the picture.
D4R_TRACE Vec CameraRay(const Moment& moment, float x, float y) {
  const auto side = static_cast<float>(moment.side);
  return Unit(moment.camera.ToWorld({x / side - 0.5F, 0.5F - y / side, moment.scene.focal}));
}

D4R_TRACE Vec Radiance(const Moment& moment, Vec direction) {
  Vec from = moment.camera.position;
  Vec radiance = {0, 0, 0};
  float share = 1;
  for (int bounce = 0; bounce < 2 && share > 0; ++bounce) {
    const Hit hit = Trace(moment, from, direction, true);
    const Shading shading = Shade(moment, from, direction, hit, bounce == 0);
    radiance = radiance + shading.radiance * (share * (1 - 0.7F * shading.mirror));
    share *= shading.mirror;
    from = from + direction * hit.distance + shading.mirror_normal * 2e-3F;
    direction = direction - shading.mirror_normal * (2 * Dot(direction, shading.mirror_normal));
  }
  return radiance;
}

// The mean over a pixel's square, from a rotated grid of taps x taps rays.
D4R_TRACE Vec ReferencePixel(const Moment& moment, int x, int y, int taps) {
  const auto count = static_cast<float>(taps * taps);
  Vec sum = {0, 0, 0};
  for (int row = 0; row < taps; ++row) {
    for (int column = 0; column < taps; ++column) {
      const float across = (static_cast<float>(column * taps + row) + 0.5F) / count;
      const float down = (static_cast<float>(row * taps + taps - 1 - column) + 0.5F) / count;
      sum = sum +
            Radiance(moment, CameraRay(moment, static_cast<float>(x) + across, static_cast<float>(y) + down));
    }
  }
  return sum * (1 / count);
}

D4R_TRACE GameSample SampleAt(const Moment& moment, float x, float y) {
  const Scene& scene = moment.scene;
  const Vec direction = CameraRay(moment, x, y);
  const Hit hit = Trace(moment, moment.camera.position, direction, false);
  const Pose camera_before = scene.camera.At(moment.time - 1);
  Vec before = direction;
  if (hit.object >= 0) {
    const Pose pose = scene.objects[hit.object].path.At(moment.time - 1);
    before = pose.position + pose.ToWorld(hit.point) - camera_before.position;
  }
  before = camera_before.ToLocal(before);
  const auto side = static_cast<float>(moment.side);
  const float projection = scene.focal * side / fmaxf(before.z, kNearestHit);
  const float noise = 3.46F * scene.grain * (Hash(64 * x + 7919 * moment.time, 64 * y) - 0.5F);
  return {Radiance(moment, direction) * (1 + noise), 0.5F * side + before.x * projection - x,
          0.5F * side - before.y * projection - y,
          hit.object < 0 ? 0 : 0.1F / fmaxf(hit.distance * Dot(direction, moment.camera.ahead), 0.1F)};
}

}  // namespace d4r::scenes
