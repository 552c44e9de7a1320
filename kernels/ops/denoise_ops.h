// Engine RR's stages around its body. They turn noisy samples into clean ones, which the back stage upscales.
// docs/engines.md gives the ideas; guide_rule.h, pixel_features.h and pyramid_rules.h are the mathematics.
//
// Words: *light* is encoded colour over the root of the albedo, which takes texture out of it. Its *count* is
// how many samples it is worth. Planes have four halves a pixel, row by row, without padding.
#pragma once

#include "kernels/ops/temporal_ops.h"

namespace d4r {

// One level of the pyramid. The finest has the render's size, and each next one half of it, rounded up.
struct LightLevel {
  DeviceAddress light;    // R, G, B and the count
  DeviceAddress surface;  // the normal and sqrt(inverted depth)
  Extent size;
};

// Reads the game's guides, takes the albedo out of the samples, and fetches the last frame's light.
struct GuidesOp {
  Image diffuse_albedo, specular_albedo, normals;
  Image roughness;        // none: the normals' fourth channel
  Image specular_motion;  // optional
  Image hit_distance;     // optional, with `depth` and the matrices; ignored beside `specular_motion`
  Image depth;
  DeviceAddress state;
  DeviceAddress samples;
  DeviceAddress vectors;   // a mirror's are replaced by those of its reflection
  DeviceAddress material;  // out: sqrt(albedo) and roughness
  LightLevel level;        // out; in place of the count, the specular share of the albedo
  DeviceAddress past;      // out: the last frame's light at this frame's samples
  LightLevel previous;     // not read on a reset
  Sampling sampling;
  float previous_jitter_x, previous_jitter_y;
  float motion_scale_x, motion_scale_y;  // as IngestOp's
  float motion_offset_x, motion_offset_y;
  // Row-major, for row vectors. Clip space has y up.
  float clip_to_view[16], view_to_previous_clip[16];
  uint32_t reset;
};

inline constexpr int kPixelFeatures = 32;
inline constexpr int kEmbedHidden = 32;

// Describes each render pixel, and makes it a token.
struct EmbedOp {
  DeviceAddress weights;
  DeviceAddress samples, vectors, material;
  LightLevel level;  // as GuidesOp left it
  DeviceAddress past;
  HistoryPlanes warped;
  DeviceAddress tokens;  // out: TokenKind::kSamples
  Sampling sampling;
};

// Blends the finest level's light with its past, in place, and gives it a count.
struct AccumulateOp {
  DeviceAddress controls;  // kFilterControls halves a pixel
  DeviceAddress past;
  LightLevel level;
};

struct PoolOp {
  LightLevel finer;
  LightLevel level;  // out
};

// Filters one level's light together with the filtered light of the next.
struct FilterOp {
  DeviceAddress controls;
  LightLevel level;
  LightLevel coarser;      // zeros on the last level
  DeviceAddress filtered;  // out
  // On the finest level, and otherwise zero: the result with its albedo replaces the samples' colour.
  DeviceAddress material, samples;
};

}  // namespace d4r
