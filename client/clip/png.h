#pragma once

#include "absl/status/status.h"
#include "client/clip/canvas.h"
#include "client/clip/file.h"

namespace d4r::clip {

// Writes the canvas as sRGB. An error begins with the path.
absl::Status WritePng(const Path& path, const Canvas& canvas);

}  // namespace d4r::clip
