// Compares each launch of an engine's frame with the plain reference, on the same inputs. Weights, tokens and
// controls are seeded noise, so the figures are the device's own: training does not move them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engines/engine.h"
#include "engines/selftest/launch_error.h"

namespace d4r::selftest {

struct LaunchFigures {
  std::string frame;  // "77x45", "77x45 with options"
  std::string stage, kernel;
  LaunchError error, limit;
  std::string fault;  // empty if it has passed
};

// A few frames on a new view.
struct Probe {
  enum class Kind : uint8_t {
    kPlain,    // the second frame is compared, whole
    kTiled,    // it is compared on sampled tiles, and all its outputs must be written
    kOptions,  // with alpha, every option that adds a launch, and then a pause; without the network's body
  };

  Kind kind;
  Extent render, output;
};

// At a ratio of 1.3, since the feature that tells the scale is zero at 2.
inline constexpr Probe kSmallProbe = {Probe::Kind::kPlain, {59, 35}, {77, 45}};
// A GPU has another kernel for a OnePassOp from a ratio of 1.5 on. This is 1.55.
inline constexpr Probe kUsualRatioProbe = {Probe::Kind::kPlain, {53, 29}, {82, 45}};
inline constexpr Probe kOptionsProbe = {Probe::Kind::kOptions, {59, 35}, {77, 45}};

inline constexpr int kLargeLines = 2160;
inline constexpr int kFewestLines = 36;
inline constexpr int kMostLines = 4320;
// An output of 16:9 with about so many lines.
constexpr Probe LargeProbe(int lines) {
  const Extent render = {lines * 8 / 9, lines / 2};
  return {Probe::Kind::kTiled, render, {2 * render.width, 2 * render.height}};
}

// Appends the figures of each launch, or of `only_stage`'s, wrong or right. An error is the device's. Waits
// with no deadline. The engine is fit only for more probes afterwards, since its weights may be overwritten.
absl::Status CheckLaunches(Device& device, Engine& engine, const Probe& probe,
                           std::vector<LaunchFigures>& figures, std::string_view only_stage = {});

// An error that names the first wrong launch.
absl::Status Judge(const std::vector<LaunchFigures>& figures);

}  // namespace d4r::selftest
