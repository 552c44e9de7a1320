// The pixels of a clip.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/clip/clip.h"
#include "proto/clip/picture.h"
#include "proto/clip/primaries.h"

namespace d4r::clip {

enum class Inputs {
  kClean,            // colour and motion; depth and the reactive mask where the frame has them
  kNoisyWithGuides,  // for a denoising engine: the `noisy` layer as colour, and the guides too
};

// Each of the frame's render size. Linear colours are in Rec. 709, whatever the file has.
struct FramePixels {
  Picture color;   // RGB
  Picture motion;  // to be multiplied by FrameInfo::motion_scale
  Picture depth;   // may be empty
  // Guides. Each is empty unless asked for; the last two, also if the frame lacks them.
  Picture diffuse_albedo;
  Picture specular_albedo;
  Picture normals;
  Picture roughness;
  Picture specular_motion;
  Picture specular_hit_distance;
  Picture reactive;               // may be empty
  Primaries primaries = kRec709;  // of the file's colour
};

struct FileSurvey {
  Precision precision = Precision::kHalf;  // the least that holds the colour and motion of every frame
  bool has_reflection_guides =
      false;  // a frame has specular motion or hit distance, and guides were asked for
  bool has_reactive = false;
  bool lacks_depth = false;
  bool turns_motion = false;  // a frame has Blender's vectors, and their y is negated as they are read
  std::vector<std::string> warnings;
  std::set<std::string> causes;  // of those

  // Names only the first file, since what one has, all usually have.
  void WarnOnce(const Path& file, const std::string& cause);
};

// Finds files that are missing, cut short, of the wrong size or short of a channel. It decodes little, so it
// can run before any work is done.
absl::StatusOr<FileSurvey> CheckFiles(const Clip& clip, Inputs inputs = Inputs::kClean);

absl::StatusOr<FramePixels> ReadFrame(const FrameInfo& frame, Inputs inputs = Inputs::kClean);

// An EXR that stands for the frame's output: RGB, of that size.
absl::StatusOr<Picture> ReadResult(const Path& file, const FrameInfo& frame);
// As CheckFiles, for such a file.
absl::Status CheckResult(const Path& file, const FrameInfo& frame, FileSurvey& survey);

// The frame must have one.
inline absl::StatusOr<Picture> ReadReference(const FrameInfo& frame) {
  return ReadResult(frame.reference, frame);
}

}  // namespace d4r::clip
