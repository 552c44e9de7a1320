// A native kernel's code object, and how its symbols say that it is launched (docs/bridge.md).
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace d4r {

// As in d4r.proto.
struct NativeGeometry {
  uint32_t grid_x = 0, grid_y = 0, block_x = 0, block_y = 0, block_z = 0;
};

struct NativeKernel {
  // The kernel's name is the file's. Errors give the cause without the path.
  static absl::StatusOr<NativeKernel> Read(const std::filesystem::path& path);

  std::string code;
  NativeGeometry geometry;
  uint32_t prep_blocks = 0;
  uint32_t prep_key_at = 0;
  uint32_t prep_key_slots = 0;
  std::vector<NativeGeometry> posts;
};

}  // namespace d4r
