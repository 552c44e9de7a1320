// Things that a game draws with no motion vector, depth or guide: beams, sparks, markers, text, menus, smoke
// and shadows. Places are in pixels of the picture, and times in frames since the shot began.
#pragma once

#include "engines/training/renderer/patterns.h"

namespace d4r::scenes {

enum class Blend : uint8_t { kOver, kAdd, kMultiply };

D4R_TRACE Vec Blended(Blend blend, Vec under, Vec color, float cover) {
  if (blend == Blend::kAdd) return under + color * cover;
  return Mix(under, blend == Blend::kOver ? color : under * color, cover);
}

// A stretch of a timeline that repeats every `period`, each time with dice of its own.
struct Episode {
  uint32_t seed;
  int number;
  float time, period;
};

D4R_TRACE Episode EpisodeAt(uint32_t seed, float time, float shortest, float longest) {
  Dice dice(seed);
  const float period = floorf(dice.LogUniform(shortest, longest));
  time += floorf(dice.Uniform(0, period));
  const float number = floorf((time + 0.5F) / period);
  return {seed, static_cast<int>(number), time - number * period, period};
}

enum class Outline : uint8_t { kCapsule, kRing, kPuff, kText, kPanel };

// A sprite in one frame.
struct Sprite {
  Outline outline;
  Blend blend;
  Point middle, along;   // `along` has length 1
  float length, radius;  // from the middle, along and across
  float line;            // a ring's width, or the side of a cell of text or of a panel's pattern
  Pattern pattern;       // of a panel
  float variant;
  Vec color, ink;
  float opacity;  // 0 while it is away
};

D4R_TRACE void DrawOutline(Dice& dice, Sprite& sprite) {
  const float kind = dice.Uniform();
  if (kind < 0.23F) {  // a spark or a dot
    sprite.radius = dice.LogUniform(0.6F, 5);
    sprite.length = dice.Sometimes(0.3F, 1, 8);
  } else if (kind < 0.46F) {  // a beam or a line
    sprite.radius = dice.LogUniform(0.4F, 3);
    sprite.length = dice.LogUniform(8, 150);
  } else if (kind < 0.56F) {
    sprite.outline = Outline::kRing;
    sprite.radius = dice.LogUniform(4, 30);
    sprite.length = dice.Sometimes(0.3F, 4, 30);
    sprite.line = dice.LogUniform(1, 4);
  } else if (kind < 0.67F) {
    sprite.outline = Outline::kPuff;
    sprite.radius = dice.LogUniform(5, 80);
    sprite.length = dice.Sometimes(0.3F, 4, 60);
  } else if (kind < 0.9F) {
    sprite.outline = Outline::kText;
    sprite.line = dice.LogUniform(5, 18);
    sprite.radius = 0.5F * sprite.line * floorf(dice.Uniform(1, 4));
    sprite.length = dice.LogUniform(8, 60);
  } else {
    sprite.outline = Outline::kPanel;
    sprite.radius = dice.LogUniform(8, 150);
    sprite.length = sprite.radius * dice.Uniform(1, 2);
    sprite.line = dice.LogUniform(5, 40);
    sprite.pattern = static_cast<Pattern>(dice.Uniform(0, kPatternCount + 3));
  }
  const bool level = sprite.outline >= Outline::kText ? dice.Chance(0.7F) : dice.Chance(0.15F);
  const float angle = level ? 0 : dice.Uniform(0, kPi);
  sprite.along = {cosf(angle), sinf(angle)};
  sprite.variant = dice.Uniform();
}

D4R_TRACE void DrawPaint(Dice& dice, Sprite& sprite) {
  const bool large = sprite.outline == Outline::kPanel || sprite.outline == Outline::kPuff;
  sprite.blend = dice.Chance(sprite.outline == Outline::kPanel ? 0.15F : 0.45F) ? Blend::kAdd : Blend::kOver;
  if (large && dice.Chance(0.25F)) sprite.blend = Blend::kMultiply;
  const float brightest = sprite.blend == Blend::kMultiply || large ? 2 : dice.Chance(0.8F) ? 8 : 300;
  const float brightness = dice.LogUniform(sprite.blend == Blend::kOver && !large ? 0.02F : 0.1F, brightest);
  sprite.color = dice.Box(0.1F, 1) * brightness;
  sprite.ink = dice.Color() * brightness;
  sprite.opacity = dice.Chance(0.65F) ? 1 : dice.Uniform(0.15F, 1);
}

// In each episode a new sprite comes, rests or slides, perhaps fades or flickers, and goes.
D4R_TRACE Sprite SpriteAt(uint32_t seed, float time, float side) {
  const Episode episode = EpisodeAt(seed, time, 12, 200);
  Dice dice(Combine(seed, episode.number));
  const float life = floorf(dice.Chance(0.55F) ? dice.Uniform(0.3F, 0.85F) * episode.period
                                               : dice.LogUniform(1, 0.5F * episode.period));
  const float age = episode.time - floorf(dice.Uniform(0, episode.period - life));
  Sprite sprite = {};
  if (age < 0 || age >= life) return sprite;
  DrawOutline(dice, sprite);
  DrawPaint(dice, sprite);

  const float rest = dice.Chance(0.5F) ? dice.Uniform(0, life) : 0;
  const float way = dice.Sometimes(0.35F, 0.2F, 6) * fmaxf(age - rest, 0);
  const Vec place = dice.Box(0, side);
  const Vec heading = dice.Bell();
  sprite.middle = {place.x + heading.x * way, place.y + heading.y * way};

  const float fade_in = 1 + dice.Sometimes(0.15F, 0.1F, 0.6F) * life;
  const float fade_out = 1 + dice.Sometimes(0.25F, 0.1F, 1) * life;
  const float flicker = dice.Sometimes(0.12F, 0.2F, 1);
  const float beat = floorf(age / dice.LogUniform(1, 8));
  sprite.opacity *=
      Saturate((age + 1) / fade_in) * Saturate((life - age) / fade_out) * (1 - flicker * Hash(beat, life));
  return sprite;
}

// Along and across the sprite, from its middle.
D4R_TRACE Point InSprite(const Sprite& sprite, Point place) {
  const Point offset = {place.x - sprite.middle.x, place.y - sprite.middle.y};
  return {offset.x * sprite.along.x + offset.y * sprite.along.y,
          offset.y * sprite.along.x - offset.x * sprite.along.y};
}

// False if the sprite touches nothing within a pixel of the place.
D4R_TRACE bool IsNear(const Sprite& sprite, Point place) {
  const Point at = InSprite(sprite, place);
  return sprite.opacity > 0 && fabsf(at.x) < sprite.length + sprite.radius + 1 &&
         fabsf(at.y) < sprite.radius + 1;
}

D4R_TRACE Vec WithSprite(const Sprite& sprite, Point place, Vec under) {
  const Point at = InSprite(sprite, place);
  const float inside = sprite.radius - sqrtf(Square(fmaxf(fabsf(at.x) - sprite.length, 0)) + Square(at.y));
  const bool in_box = fabsf(at.x) < sprite.length && fabsf(at.y) < sprite.radius;
  Vec color = sprite.color;
  float cover = 0;
  if (sprite.outline == Outline::kPuff) {
    cover = Square(Saturate(inside / sprite.radius * (1 + 3 * sprite.variant)));
  } else if (sprite.outline < Outline::kText) {
    cover = inside > 0 && (sprite.outline == Outline::kCapsule || inside < sprite.line) ? 1 : 0;
  } else if (in_box) {
    const bool text = sprite.outline == Outline::kText;
    const float ink =
        Evaluate(text ? Pattern::kGlyphs : sprite.pattern, at.x / sprite.line + floorf(99 * sprite.variant),
                 (at.y + sprite.radius) / sprite.line, sprite.variant);
    cover = text ? ink : 1;
    if (!text) color = Mix(color, sprite.ink, ink);
  }
  return Blended(sprite.blend, under, color, cover * sprite.opacity);
}

}  // namespace d4r::scenes
