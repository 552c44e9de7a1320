// The self-test's small moving sequence, in the formats that games use most.
#pragma once

#include <vector>

#include "engines/engine.h"
#include "kernels/base/scalar.h"

namespace d4r::selftest {

// They divide into no tile or window, so that every kernel meets its edges.
inline constexpr Extent kRender = {59, 35};
inline constexpr Extent kOutput = {110, 66};
inline constexpr int kFrames = 5;

// The output of each frame, row by row. A pixel that the engine has not written is NaN.
using Pictures = std::vector<std::vector<Float4>>;

// On a new view. An engine that needs guides gets noisy light. Waits for the device, with no deadline.
absl::StatusOr<Pictures> PlaySequence(Device& device, Engine& engine, const EngineInfo& info);
absl::StatusOr<Pictures> PlaySequence(Device& device, Stream& stream, Engine& engine, const EngineInfo& info,
                                      int frames = kFrames);

}  // namespace d4r::selftest
