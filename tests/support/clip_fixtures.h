// Clips and folders for tests.
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "proto/clip/exr.h"
#include "proto/clip/frame_reader.h"

namespace d4r::clip {

// These throw, which fails the test with the status's message.
void Must(const absl::Status& status);
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// The message of an error; empty for a success.
inline std::string ErrorOf(const absl::Status& status) { return std::string(status.message()); }
template <typename T>
std::string ErrorOf(const absl::StatusOr<T>& result) {
  return ErrorOf(result.status());
}

// A new folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }
  // Makes the folders on the way, and returns the file's path.
  Path Write(const Path& name, absl::string_view bytes) const;

 private:
  Path path_;
};

std::string Contents(const Path& path);

// The bundled sample's clip.json.
Path SampleClip();
// The courtyard's, which lies outside the repository and may be absent.
Path CourtyardClip();

// Values that differ from place to place and from seed to seed, from 0 to 1, and exact as halves.
Picture Pattern(Size size, int channels, int seed = 0);
FramePixels PatternFrame(Size size);
// With the four required guides.
FramePixels GuidedPatternFrame(Size size);

// Writes the guides that are not empty, and with any of them the colour as `noisy`.
void WriteFrame(const Path& path, const FramePixels& pixels, Precision precision = Precision::kHalf);
Picture ReadColor(const Path& path);

}  // namespace d4r::clip
