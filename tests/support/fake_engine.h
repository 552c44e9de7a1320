// Engines with exact, simple outputs, for testing all that is around an engine. They run on host memory.
//
//   Nearest   each RGBA32F output pixel is (color.r, depth, motion.x, frames in the history) of the nearest
//             input pixel; the inputs are RGBA32F, R32F and RG32F
//   Latched     the same, but it first sets color.g of the first pixel to 1 and waits until color.b is 1
//   Report    writes a FakeReport at the start of the output
//   Broken    fails to enqueue
//   Huge      has no memory for a view
//   Guided    as Nearest, but needs guides, and gives the R32F roughness in place of depth
//   Cramped   as Nearest, but has memory for one view at a time
//
// Views of any two share their count of frames in a switch.
#pragma once

#include <vector>

#include "daemon/server/catalog.h"

namespace d4r {

struct FakeReport {
  ViewDesc view;
  Frame frame;
};

inline constexpr size_t kFakeWeightBytes = 1000;
inline constexpr size_t kFakeBytesPerOutputPixel = 4;

std::vector<LoadedEngine> MakeFakeEngines(Device& device);

}  // namespace d4r
