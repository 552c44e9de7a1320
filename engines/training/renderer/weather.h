// What fills a whole picture with no motion vector: a field of particles, and changes of the light.
#pragma once

#include "engines/training/renderer/sprites.h"

namespace d4r::scenes {

// A grid of cells that drifts along its first axis. A cell may hold one particle.
struct Field {
  uint32_t seed;
  float density;  // 0 if there is no field
  Point along, cell;
  float travelled;
  float length, radius;      // of the largest particle
  float time, period, life;  // a particle shows for `life` frames of each period
  Blend blend;
  Vec color;
  float opacity;
  float darkness;  // the scene's light is divided by 1 more than this
};

// Rain, snow, sparks or, if nothing else moves, distant lamps.
D4R_TRACE Field FieldAt(uint32_t seed, float time, bool still) {
  Dice dice(seed);
  if (!dice.Chance(still ? 0.5F : 0.05F)) return {};
  const float angle = 0.5F * kPi + dice.Uniform(-0.5F, 0.5F);
  const float cell = dice.LogUniform(14, 48);
  Field field = {.seed = seed,
                 .density = dice.Uniform(0.3F, 1),
                 .along = {cosf(angle), sinf(angle)},
                 .cell = {cell, cell},
                 .radius = dice.LogUniform(1.1F, 3.8F),
                 .time = time,
                 .period = 1,
                 .life = 1,
                 .blend = Blend::kAdd,
                 .color = dice.Box(0.2F, 1),
                 .opacity = 1};
  const float kind = dice.Uniform(0, still ? 1 : 0.55F);
  if (kind > 0.55F) {
    field.density *= 0.5F;
    field.color = field.color * dice.LogUniform(10, dice.Chance(0.8F) ? 2e4F : 2e6F);
    field.darkness = dice.Sometimes(0.4F, 1, dice.Chance(0.5F) ? 30 : 1e9F);
  } else if (kind > 0.25F) {
    field.color = field.color * dice.LogUniform(1, 200);
    field.period = floorf(dice.LogUniform(20, 120));
    field.life = floorf(dice.LogUniform(1, 9));
    field.travelled = dice.Sometimes(0.4F, 0.3F, 4) * time;
  } else {
    const bool rain = kind > 0.12F;
    field.blend = Blend::kOver;
    field.color = Grey(dice.LogUniform(0.3F, 3));
    field.opacity = rain ? dice.Uniform(0.15F, 0.7F) : dice.Uniform(0.5F, 1);
    field.travelled = (rain ? dice.LogUniform(10, 40) : dice.LogUniform(0.3F, 5)) * time;
    if (rain) field.radius *= 0.4F;
    if (rain) field.length = dice.LogUniform(3, 14);
    field.cell.x += 4 * field.length;
  }
  return field;
}

D4R_TRACE Vec WithField(const Field& field, Point place, Vec under) {
  if (field.density == 0) return under;
  const float u = (place.x * field.along.x + place.y * field.along.y - field.travelled) / field.cell.x;
  const float v = (place.y * field.along.x - place.x * field.along.y) / field.cell.y;
  const uint32_t cell =
      Combine(Combine(field.seed, static_cast<int>(floorf(u))), static_cast<int>(floorf(v)));
  const float time = field.time + floorf(ToUnit(cell) * field.period) + 0.5F;
  const float episode = floorf(time / field.period);
  Dice dice(field.period > 1 ? Combine(cell, static_cast<int>(episode)) : cell);
  if (time - episode * field.period > field.life || !dice.Chance(field.density)) return under;
  const Vec draw = dice.Box(0.3F, 0.7F);
  const float along = fmaxf(fabsf(Fraction(u) - draw.x) * field.cell.x - field.length, 0);
  const float across = (Fraction(v) - draw.y) * field.cell.y;
  if (Square(along) + Square(across) > Square(field.radius * (draw.z + 0.3F))) return under;
  return Blended(field.blend, under, field.color, field.opacity);
}

// The factor on all the scene's light. It steps or slides between levels, may fade to black, and may flicker.
D4R_TRACE Vec LightAt(uint32_t seed, float time, bool still) {
  Dice habits(Combine(seed, -1));
  if (!habits.Chance(still ? 0.55F : 0.12F)) return Grey(1);
  const float spread = habits.LogUniform(0.08F, 0.8F);
  const float flicker = habits.Sometimes(0.08F, 0.03F, 0.4F);
  const Episode episode = EpisodeAt(seed, time, 24, 120);
  const auto level = [&](int number) {
    Dice dice(Combine(seed, number));
    const Vec tint = dice.Bell() * (0.3F * spread);
    const float brightness = dice.Chance(0.04F) ? -5 : dice.Bell().x * spread;
    return Vec{expf(brightness + tint.x), expf(brightness + tint.y), expf(brightness + tint.z)};
  };
  Dice dice(Combine(Scramble(seed), episode.number));
  const float duration = 1 + dice.Sometimes(0.7F, 0.08F, 0.9F) * episode.period;
  return Mix(level(episode.number), level(episode.number + 1), Saturate((episode.time + 1) / duration)) *
         (1 + flicker * (2 * Noise(0.6F * time, spread) - 1));
}

}  // namespace d4r::scenes
