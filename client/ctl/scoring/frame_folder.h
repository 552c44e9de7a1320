// The frames that another upscaler made of a clip: a folder of numbered EXR or PNG files.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/clip/clip.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

class FrameFolder {
 public:
  // Finds a whole picture of the right size for every frame that has a reference. `clip` must outlive it.
  static absl::StatusOr<FrameFolder> Open(const Path& folder, const Clip& clip);

  // As a reference is read. The frame must have one.
  absl::StatusOr<Picture> Read(int frame) const;

  void AddTo(InputFiles& inputs) const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  explicit FrameFolder(const Clip& clip) : clip_(&clip) {}

  const Clip* clip_;
  bool is_png_ = false;
  std::map<int, std::string> files_;  // by frame
  std::vector<std::string> warnings_;
};

}  // namespace d4r::clip
