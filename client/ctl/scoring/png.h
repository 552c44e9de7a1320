// PNG files. Values are taken as they are stored, whatever gamma a file states. Every error begins with the
// path.
#pragma once

#include "absl/status/statusor.h"
#include "client/ctl/scoring/canvas.h"
#include "proto/clip/file.h"
#include "proto/clip/picture.h"

namespace d4r::clip {

// Both write 8-bit sRGB. A picture's values are from 0 to 1.
absl::Status WritePng(const Path& path, const Canvas& canvas);
absl::Status WritePng(const Path& path, const Picture& picture);

// RGB from 0 to 1, of a file of any depth. Alpha is dropped.
absl::StatusOr<Picture> ReadPng(const Path& path);

// Whether it is a PNG that WritePng did not make.
bool IsOthersPng(const Path& path);

}  // namespace d4r::clip
