#include "client/ctl/scoring/tone.h"

#include <algorithm>
#include <cmath>

namespace d4r::clip {
namespace {

constexpr float kGamma = 2.2f;
constexpr float kLargest = 1e30f;
constexpr float kBrightestInvertible = 0.9999f;

}  // namespace

Picture ToneCurve::Apply(Picture color) const {
  for (float& value : color.values) {
    const float x = value > 0 ? std::min(value * gain, kLargest) : 0;
    value = hdr ? std::pow(x / (1 + x), 1 / kGamma) : std::min(x, 1.0f);
  }
  return color;
}

Picture ToneCurve::Invert(Picture toned) const {
  for (float& value : toned.values) {
    if (hdr) {
      const float y = std::pow(std::clamp(value, 0.0f, kBrightestInvertible), kGamma);
      value = y / (1 - y);
    }
    value /= gain;
  }
  return toned;
}

ToneCurve CurveOf(const FrameInfo& frame) {
  return {.hdr = frame.linear, .gain = frame.encoding == Encoding::kOfClip ? 1 / frame.pre_exposure : 1};
}

}  // namespace d4r::clip
