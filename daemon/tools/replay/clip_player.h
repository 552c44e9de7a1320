// Plays a clip that arrives as proto/spool.h describes.
#pragma once

#include <cstdio>

#include "daemon/tools/replay/report.h"
#include "engines/tools/capture/recorder.h"

namespace d4r::replay {

struct PlayedClip {
  FrameTimes times;
  WeightsName weights;
  std::vector<capture::Launch> launches;  // of the last frame
};

absl::StatusOr<PlayedClip> PlayClip(std::FILE* spool, Device& device, const std::string& engine,
                                    const std::filesystem::path& weights_dir, const capture::Filter& filter);

}  // namespace d4r::replay
