// What launches are checked on. A real picture leaves some features near zero, and trained weights hardly
// listen to others; with noise for both, each feature and control counts.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "engines/engine.h"
#include "engines/tools/capture/operands.h"
#include "kernels/ops/network.h"

namespace d4r::selftest {

// Nothing if the op has no weights. `slim` is for a OnePassOp's.
std::optional<Network> NoiseWeights(const Op& op, std::mt19937& random, bool slim);

struct NoiseFrame {
  Frame frame;
  std::vector<std::unique_ptr<Buffer>> images;
};

// A view's frame on the device. Those after frame 1 repeat it, as a paused game does. With `options` they
// have sRGB and packed guides, the first two have a reactive mask and sharpening, and the output shrinks
// after the first.
absl::StatusOr<NoiseFrame> MakeNoiseFrame(Device& device, Stream& stream, const ViewDesc& view, int index,
                                          bool options);

// Overwrites operands of any size on the device, by repeating a pattern.
class Filler {
 public:
  static absl::StatusOr<Filler> Create(Device& device, Stream& stream);

  // Both only enqueue. Noise has a root mean square of 1, and is for FP8, halves and floats.
  absl::Status FillWithNoise(Stream& stream, const capture::Operand& operand, std::mt19937& random) const;
  absl::Status Poison(Stream& stream, const capture::Operand& operand) const;

 private:
  std::map<capture::Element, std::unique_ptr<Buffer>> noise_;
  std::unique_ptr<Buffer> poison_;
};

}  // namespace d4r::selftest
