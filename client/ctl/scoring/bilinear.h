// The plainest peer: one frame, scaled.
#pragma once

#include "client/ctl/scoring/tone.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

// Cancels the jitter, and filters on the tone curve so that bright pixels do not spread. The result is in the
// scale of `color`.
Picture UpscaleBilinear(const Picture& color, Vec2 jitter, Size output, const ToneCurve& curve);

}  // namespace d4r::clip
