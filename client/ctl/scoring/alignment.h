// Looks for the usual mistakes in a clip's jitter and motion, without upscaling it: a sign, or a unit.
#pragma once

#include "absl/status/statusor.h"
#include "proto/clip/clip.h"
#include "proto/clip/frame_reader.h"

namespace d4r::clip {

// Factors for x and y.
struct Correction {
  Vec2 jitter = {1, 1};
  Vec2 motion = {1, 1};

  FrameInfo Apply(FrameInfo frame) const;
  friend bool operator==(const Correction&, const Correction&) = default;
};

struct Alignment {
  Correction best;
  // How far frames then differ from their predecessors and references, as a share of how far they do now.
  // Noise alone can give 0.95.
  double mismatch = 1;
};

// Reads at most 15 frames and 3 references, however long the clip is.
absl::StatusOr<Alignment> FindBestAlignment(const Clip& clip, Inputs inputs);

}  // namespace d4r::clip
