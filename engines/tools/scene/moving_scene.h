// An analytic scene for benchmarks and tests: a textured background that pans and zooms, and discs that cross
// it. It can be sampled anywhere at any time, so it has exact motion and a ground truth at every size.
#pragma once

#include <array>
#include <vector>

#include "kernels/base/scalar.h"

namespace d4r {

// Tightly packed planes at render size, in NGX's plain conventions.
struct SceneFrame {
  Extent render;
  std::array<float, 2> jitter;
  std::vector<Float4> color;   // linear, with alpha
  std::vector<Float4> motion;  // x and y, in render pixels
  std::vector<Float4> depth;   // x, inverted
  std::vector<Float4> diffuse_albedo, specular_albedo;
  std::vector<Float4> normals;  // w is the roughness
};

struct MovingScene {
  // With Halton jitter.
  SceneFrame Render(Extent render, int frame) const;
  // The mean over each output pixel.
  std::vector<Float4> Reference(int frame) const;

  Extent output;
  float speed = 1;     // 0: still
  int variant = 0;     // other values give unrelated pictures
  bool noisy = false;  // the light is that of a path tracer with one sample a pixel, and right on average
};

}  // namespace d4r
