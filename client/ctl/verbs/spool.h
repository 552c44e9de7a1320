// Between clips and the frames of proto/spool.h.
#pragma once

#include <cstdio>
#include <string>

#include "proto/clip/clip.h"
#include "proto/clip/frame_reader.h"

namespace d4r::ctl {

// Makes `folder`/clip.json and its frames from the files 0.spool and on in `folder`, and removes each of
// those.
absl::Status WriteClipFromSpool(const clip::Path& folder, int frames);

// Stops early, and that is no error, once nobody reads.
absl::Status SpoolClip(const clip::Clip& clip, clip::Inputs inputs, clip::Precision precision, std::FILE* to);

}  // namespace d4r::ctl
