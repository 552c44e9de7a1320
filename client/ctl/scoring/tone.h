// The curve on which pictures are scored and shown.
#pragma once

#include "proto/clip/clip.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

// Maps colour to 0..1: t(x) = (x / (1 + x))^(1 / 2.2) of x = colour * gain. Colour that is not HDR is already
// encoded, and is only clamped. Negative values and NaN become 0.
struct ToneCurve {
  bool hdr = true;
  float gain = 1;

  Picture Apply(Picture color) const;
  Picture Invert(Picture toned) const;
};

// Pre-exposure is taken out, so that a change of it neither moves a score nor counts as flicker.
ToneCurve CurveOf(const FrameInfo& frame);

}  // namespace d4r::clip
