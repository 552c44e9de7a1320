// The verbs of d4r-engine, which drives an engine in its own process: no daemon, no gRPC.
#pragma once

#include <filesystem>

#include "engines/engine.h"

namespace d4r {

// What a timed frame has that a usual one lacks.
struct Extras {
  bool reactive = false;  // a one-byte mask over a quarter of the picture
  bool no_depth = false;
  bool srgb = false;
  bool pq = false;
  bool sharpness = false;
  bool resize = false;  // every other output is one token smaller
  bool split = false;
  bool label = false;
  bool off = false;
};

// Prints JSON: the median device time of a whole frame, and of each stage in a pass of its own. With `hold`,
// the stream waits until the whole frame is enqueued, as it does in the daemon while the game still renders.
absl::Status Bench(Device& device, Engine& engine, const ViewDesc& desc, int frames, bool hold,
                   const Extras& extras);

// `input` is 32-bit floats; for each frame: jitter x and y, then RGBA, motion and depth planes; if `guided`,
// also planes of diffuse and specular albedo (RGBA), normals with roughness, and specular motion. `output`
// gets an RGBA plane for each.
absl::Status RunRawFrames(Device& device, Engine& engine, const ViewDesc& desc, bool guided,
                          const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace d4r
