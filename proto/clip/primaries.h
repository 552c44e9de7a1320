// Linear RGB with other primaries than Rec. 709's, in which engines and scores work.
#pragma once

#include <array>
#include <optional>

#include "absl/strings/string_view.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

// CIE x and y of red, green, blue and white.
using Primaries = std::array<float, 8>;

inline constexpr Primaries kRec709 = {0.64f, 0.33f, 0.3f, 0.6f, 0.15f, 0.06f, 0.3127f, 0.329f};

// Equal but for the digits that a tool may round.
bool AreSame(const Primaries& a, const Primaries& b);
// Whether they span a space of colours.
bool AreUsable(const Primaries& primaries);
// By an EXR's colorInteropID, such as "lin_ap1_scene".
std::optional<Primaries> PrimariesNamed(absl::string_view id);

// Keeps each colour's XYZ, so white is not adapted. What lies outside `to` gets a negative channel.
Picture Convert(Picture color, const Primaries& from, const Primaries& to);

}  // namespace d4r::clip
