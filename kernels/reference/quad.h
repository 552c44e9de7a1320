// What the front and back stages both know about a quad, and the features made from it.
#pragma once

#include <array>

#include "kernels/reference/plane.h"

namespace d4r::reference {

struct QuadPlanes {
  QuadPlanes(const HistoryPlanes& planes, Extent tokens)
      : color{planes.color, {4 * tokens.width, 4 * tokens.height}, 4},
        memory{planes.memory, {2 * tokens.width, 2 * tokens.height}, 4} {}

  Plane color, memory;
};

// The 3x3 samples around a quad, in reading order.
struct Neighborhood {
  Neighborhood(DeviceAddress samples, const Sampling& sampling, int quad_x, int quad_y);

  // From the centre of one of the quad's pixels to a sample, in render pixels.
  float OffsetX(int pixel, int tap) const;
  float OffsetY(int pixel, int tap) const;

  std::array<Vector, 9> taps;
  Vector low, high;  // over the taps, per channel
  int center_x, center_y;
  float phase_x, phase_y;
  float scale_x, scale_y;
};

struct WarpedQuad {
  std::array<Vector, 4> pixels;
  Vector memory;
};

WarpedQuad LoadWarped(const QuadPlanes& warped, int quad_x, int quad_y);

// x / sqrt(1 + x^2): on encoded colour, a tone curve.
float Squash(float x);

// The last feature is the range of the samples. The front stage replaces it.
Vector Features(const Neighborhood& near, const WarpedQuad& warped);

Vector Relu(Vector values);

}  // namespace d4r::reference
