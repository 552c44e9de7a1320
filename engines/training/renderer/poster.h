// A flat picture in front of a still scene: a map, a menu, a screen or a near wall. It changes at a stroke,
// and neither depth, normals nor the light give that away.
#pragma once

#include "engines/training/renderer/sprites.h"

namespace d4r::scenes {

struct Print {
  Pattern pattern;
  Point along;  // cells for each pixel
  float variant, dirt;
  Vec color, ink;
};

struct Poster {
  Point middle, reach;  // no reach if there is none
  Vec light;
  Print albedo, emission;
  float glow;  // the factor on the emission
};

D4R_TRACE Print DrawPrint(Dice& dice, float finest_cell) {
  const float angle = dice.Sometimes(0.7F, 0.03F, kPi);
  const float cell = dice.LogUniform(finest_cell, 8 * finest_cell);
  return {.pattern = static_cast<Pattern>(dice.Uniform(0, kPatternCount - 1)),
          .along = {cosf(angle) / cell, sinf(angle) / cell},
          .variant = dice.Uniform(),
          .dirt = dice.Sometimes(0.6F, 0.1F, 0.7F),
          .color = dice.Color(),
          .ink = dice.Color()};
}

D4R_TRACE Vec ColorOf(const Print& print, Point place) {
  const float u = place.x * print.along.x + place.y * print.along.y + 99 * print.variant;
  const float v = place.y * print.along.x - place.x * print.along.y;
  return Mix(print.color, print.ink, Evaluate(print.pattern, u, v, print.variant)) *
         (1 - print.dirt * Noise(2 * u, 2 * v));
}

D4R_TRACE Poster PosterAt(uint32_t seed, float time, float side) {
  Dice habits(Combine(seed, -1));
  if (!habits.Chance(0.35F)) return {};
  const Vec place = habits.Box(0.2F * side, 0.8F * side);
  const Vec reach = habits.Box(0.25F * side, 0.8F * side);
  const float brightness = habits.LogUniform(0.4F, 3);
  Dice dice(Combine(seed, EpisodeAt(seed, time, 16, 200).number));
  Poster poster = {.middle = {place.x, place.y},
                   .reach = {reach.x, reach.y},
                   .light = habits.Box(0.7F, 1) * brightness,
                   .albedo = DrawPrint(dice, 4),
                   .emission = DrawPrint(dice, 2.5F),
                   .glow = habits.Sometimes(0.45F, 0.7F, 8)};
  if (habits.Chance(0.6F)) poster.emission.ink = dice.Box(0.4F, 1);
  if (poster.glow > 0 && habits.Chance(0.75F))
    poster.albedo = {.pattern = Pattern::kPlain, .color = Grey(habits.LogUniform(0.05F, 0.7F))};
  return poster;
}

D4R_TRACE bool IsOn(const Poster& poster, Point place) {
  return fabsf(place.x - poster.middle.x) < poster.reach.x &&
         fabsf(place.y - poster.middle.y) < poster.reach.y;
}

// Only the light that it reflects has `noise`.
D4R_TRACE Vec RadianceOf(const Poster& poster, Point place, Vec noise) {
  const Vec reflected = ColorOf(poster.albedo, place) * poster.light * noise;
  return poster.glow > 0 ? reflected + ColorOf(poster.emission, place) * poster.glow : reflected;
}

}  // namespace d4r::scenes
