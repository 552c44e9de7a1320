// The classic peer: temporal anti-aliased upscaling by reprojection, a neighbourhood clamp and jitter-aware
// weights. Its constants were tuned on the last frame of the courtyard clip, which makes it a hard peer
// there.
#pragma once

#include "proto/clip/clip.h"
#include "proto/clip/frame_reader.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

class Taau {
 public:
  explicit Taau(const Clip& clip);

  // Takes the clip's frames in order. The result is in the frame's scale.
  Picture Upscale(const FrameInfo& frame, const FramePixels& pixels);

 private:
  Picture NearestMotion(const FrameInfo& frame, const FramePixels& pixels) const;

  bool depth_inverted_;
  bool motion_jittered_;
  Vec2 last_jitter_ = {0, 0};
  Picture history_;  // compressed YCoCg; empty before the first frame
  Picture weight_;   // how many samples each pixel of the history is worth
};

}  // namespace d4r::clip
