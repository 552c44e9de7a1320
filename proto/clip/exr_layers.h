// The layers of a frame, and the names that tools give their channels.
#pragma once

#include <vector>

#include "absl/strings/string_view.h"

namespace d4r::clip {

enum class Layer {
  kColor,
  kMotion,
  kDepth,
  kNoisy,
  kDiffuseAlbedo,
  kSpecularAlbedo,
  kNormals,
  kRoughness,
  kSpecularMotion,
  kSpecularHitDistance,
  kReactive
};

// Our names for its channels, such as "motion.X and motion.Y".
const char* ChannelsOf(Layer layer);

// Whether it holds colours, and so has primaries and may be stored as luminance.
bool IsColor(Layer layer);

// A way to name a layer: the word before the last dot, and a letter for each channel after it.
struct Spelling {
  absl::string_view layer;
  absl::string_view letters;
};

// In lower case, best first.
std::vector<Spelling> SpellingsOf(Layer layer);

}  // namespace d4r::clip
