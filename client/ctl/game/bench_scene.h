// Frames for timing: textured HDR discs that circle over a textured background, which circles the other way.
#pragma once

#include "proto/clip/clip.h"
#include "proto/clip/frame_reader.h"

namespace d4r::ctl {

// The first frame follows the last with true motion vectors, so history stays valid as they repeat.
inline constexpr int kBenchSceneFrames = 4;

// Depth is inverted. `frame` is below kBenchSceneFrames.
clip::FrameInfo BenchFrameInfo(int frame, clip::Size render);
clip::FramePixels RenderBenchFrame(int frame, clip::Size render, clip::Inputs inputs);

}  // namespace d4r::ctl
