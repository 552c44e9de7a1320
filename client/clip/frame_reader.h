// The pixels of a clip.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/clip/clip.h"
#include "client/clip/picture.h"

namespace d4r::clip {

// Each of the frame's render size, with the values as stored.
struct FramePixels {
  Picture color;   // RGB
  Picture motion;  // to be multiplied by FrameInfo::motion_scale
  Picture depth;
};

struct FileSurvey {
  Precision precision = Precision::kHalf;  // the least that holds the colour and motion of every frame
  std::vector<std::string> warnings;
};

// Finds files that are missing, cut short, of the wrong size or short of a channel. It decodes little, so it
// can run before any work is done.
absl::StatusOr<FileSurvey> CheckFiles(const Clip& clip);

absl::StatusOr<FramePixels> ReadFrame(const FrameInfo& frame);

// RGB, of the clip's output size. The frame must have a reference.
absl::StatusOr<Picture> ReadReference(const Clip& clip, const FrameInfo& frame);

}  // namespace d4r::clip
