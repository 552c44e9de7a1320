// A native kernel's code object, of at most 64 MiB, and how its symbols say that it is launched. It defines
// the kernel NAME, and the rest is optional. Globals have 32 bits, and 0 means absent.
//
//   d4r_grid_x, d4r_grid_y      with the first, the grid is (x, y or 1, 1)
//   d4r_block_z                 replaces the block's z
//   NAME_prep, d4r_prep_blocks  runs first, with the same parameters, in that many blocks of 128 threads
//   d4r_prep_key_offset         the place of a 64-bit key in the parameters. Prep is skipped while the key is
//                               the last one, and not 0
//   d4r_prep_key_at             that place plus 1, so that it can be 0. It wins over the offset
//   d4r_prep_key_slots          the first so many keys, up to 256, are each prepared once, and later ones at
//                               every launch
//   NAME_post1 to NAME_post8    run afterwards, up to the first that is missing
//   d4r_postK_grid_x, _grid_y   default: the launch's. With either, z is 1
//   d4r_postK_block_x, _y, _z   default: 32, 1, 1
//
// A key is usually an address, so each is prepared again after a cuMemFree. Prep always runs once the kernel
// has been captured into a graph, and over ZLUDA for a launch whose parameters are not packed in `extra`.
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
