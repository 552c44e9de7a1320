// The inputs of one frame, on their way into a clip.
#pragma once

#include <filesystem>

#include "engines/temporal/frame.h"
#include "engines/tools/capture/room.h"
#include "proto/spool.h"

namespace d4r {

class SpoolShot {
 public:
  SpoolShot(const ViewDesc& view, const Frame& frame, bool with_guides);

  // Copies the frame's images.
  absl::Status Enqueue(Stream& stream, capture::Room& room);
  // Once they have come, if the room sufficed and while it lasts.
  absl::Status Write(const std::filesystem::path& file) const;

 private:
  ViewDesc view_;
  Frame frame_;  // Enqueue points its images at the copies
};

}  // namespace d4r
