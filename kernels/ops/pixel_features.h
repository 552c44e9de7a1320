// What RR's network is told of a render pixel, the same code on every back end. Normals enter only as
// differences, so they may be in any space.
#pragma once

#include "kernels/ops/light.h"

namespace d4r {

// In the order of the network's inputs. Sides are above, left, right and below. Light is compared by
// Contrast.
struct PixelFeatures {
  float light_sides[4], past_sides[4], surface_sides[4];  // each against this pixel's
  float change[3];                                        // of R, G and B from the past
  float against_mean, mean_change, spread;                // of the 3x3 lights
  float count;
  float albedo, albedo_edge, roughness, specular_share;
  float tone, past_tone, picture_error;
  float memory[4];
  float speed, ratio;
};
static_assert(sizeof(PixelFeatures) == kPixelFeatures * sizeof(float));

// The output pixel that holds render pixel `index`'s sample, along one axis.
D4R_INLINE int PixelOfSample(int index, float scale, float jitter) {
  return static_cast<int>(Floor((static_cast<float>(index) + 0.5F - jitter) / scale + 0x1p-7F));
}

D4R_INLINE PixelFeatures DescribePixel(const EmbedOp& op, int x, int y) {
  PixelFeatures features;
  const Sampling& sampling = op.sampling;
  const uint32_t index = NearestIndex(sampling.render, x, y);
  const Float4 light = LoadTexel(op.level.light, index);
  const Float4 surface = LoadTexel(op.level.surface, index);
  const Float4 material = LoadTexel(op.material, index);
  const Float4 past = LoadTexel(op.past, index);

  // In reading order, so the odd taps are above, left, right and below.
  float lumas[9];
  float mean = 0;
  D4R_UNROLL_RULE for (int tap = 0; tap < 9; ++tap) {
    lumas[tap] =
        Luma(LoadTexel(op.level.light, NearestIndex(sampling.render, x + tap % 3 - 1, y + tap / 3 - 1)));
    mean += lumas[tap] * (1.F / 9);
  }
  float spread = 0;
  D4R_UNROLL_RULE for (const float luma : lumas) spread += Square(luma - mean) * (1.F / 9);
  float past_mean = 0.2F * Luma(past);
  float material_mean = 0;
  D4R_UNROLL_RULE for (int side = 0; side < 4; ++side) {
    const int tap = 2 * side + 1;
    const uint32_t other = NearestIndex(sampling.render, x + tap % 3 - 1, y + tap / 3 - 1);
    const float other_past = Luma(LoadTexel(op.past, other));
    const Float4 other_surface = LoadTexel(op.level.surface, other);
    features.light_sides[side] = 2 * Contrast(lumas[tap], lumas[4]);
    features.past_sides[side] = 4 * Contrast(other_past, Luma(past));
    features.surface_sides[side] =
        Min(2 * NormalDistance(surface, other_surface) + 16 * DepthDistance(surface, other_surface), 2.F);
    past_mean += 0.2F * other_past;
    material_mean += 0.25F * Luma(LoadTexel(op.material, other));
  }
  features.change[0] = 2 * Contrast(light.x, past.x);
  features.change[1] = 2 * Contrast(light.y, past.y);
  features.change[2] = 2 * Contrast(light.z, past.z);
  features.against_mean = 2 * Contrast(lumas[4], mean);
  features.mean_change = 3 * Contrast(mean, past_mean);
  features.spread = 2 * Min(Sqrt(spread) / (Abs(mean) + 0x1p-12F), 3.F) - 1;
  features.count = 0.5F * Log2(past.w + 0.25F) - 1;
  features.albedo = 2 * Luma(material) - 1;
  features.albedo_edge = 4 * Contrast(Luma(material), material_mean);
  features.roughness = 2 * material.w - 1;
  features.specular_share = 2 * light.w;

  const Extent quads = QuadGrid(sampling);
  const int pixel_x = PixelOfSample(x, sampling.scale_x, sampling.jitter_x);
  const int pixel_y = PixelOfSample(y, sampling.scale_y, sampling.jitter_y);
  const Float4 picture =
      LoadTexel(op.warped.color, NearestIndex({2 * quads.width, 2 * quads.height}, pixel_x, pixel_y));
  const Float4 memory = LoadTexel(op.warped.memory, NearestIndex(quads, pixel_x >> 1, pixel_y >> 1));
  const float past_tone = Squash(Luma(past.x * material.x, past.y * material.y, past.z * material.z));
  const Motion motion = At<const Motion>(op.vectors)[index];
  features.tone = 2 * Squash(Luma(LoadTexel(op.samples, index))) - 1;
  features.past_tone = 2 * past_tone - 1;
  features.picture_error = 4 * (Squash(Luma(picture)) - past_tone);
  features.memory[0] = memory.x;
  features.memory[1] = memory.y;
  features.memory[2] = memory.z;
  features.memory[3] = memory.w;
  features.speed = Squash(0.25F * (Abs(motion.x) + Abs(motion.y)));
  features.ratio = 1.5F * (sampling.scale_x + sampling.scale_y - 1);
  return features;
}

}  // namespace d4r
