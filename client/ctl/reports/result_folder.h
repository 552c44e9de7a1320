// The folder that upscale writes to.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "proto/clip/clip.h"
#include "proto/clip/picture.h"
#include "proto/clip/primaries.h"

namespace d4r::ctl {

class ResultFolder {
 public:
  ResultFolder(clip::Path path, bool with_png) : path_(std::move(path)), with_png_(with_png) {}

  const clip::Path& path() const { return path_; }
  clip::Path PicturePath() const { return path_ / "compare.png"; }

  // Fails if the folder holds an input, or a result would replace anything but a plain file, or a picture
  // that upscale did not write. Adds warnings of what an earlier run has left.
  absl::Status Check(int frames, const InputFiles& inputs, std::vector<std::string>& warnings) const;
  absl::Status Make() const;

  // `color` is as the engine gave it; the EXR has it in the frame's `primaries`.
  absl::Status WriteFrame(int frame, const clip::FrameInfo& info, const clip::Picture& color,
                          const clip::Primaries& primaries, clip::Precision precision) const;

 private:
  clip::Path FramePath(int frame, const char* extension) const;

  clip::Path path_;
  bool with_png_;
};

}  // namespace d4r::ctl
