// The tiles that have won in d4r-profile on one GPU, kept in the cache on disk.
//
// The entry has a line "SHAPE KERNEL" for each, the newest first. SHAPE is a digest of the op.
#pragma once

#include <span>
#include <string>

#include "daemon/cache/cache.h"
#include "engines/plan/tile_source.h"
#include "kernels/device/device.h"

namespace d4r {

class Tuning final : public TileSource {
 public:
  // Beyond this, the oldest are dropped.
  static constexpr size_t kMaxWinners = 512;

  // `kernel_dir` holds a folder of code objects for each target.
  Tuning(Cache cache, const DeviceInfo& device, const std::filesystem::path& kernel_dir);

  // The winner for an op of this shape, else DefaultTile.
  ProductTile Choose(const ProductOp& op) const override;
  // Each with its tile. Of two processes that do this at once, one's winners may be lost.
  void Keep(std::span<const ProductOp> winners) const;

 private:
  const Cache cache_;
  const std::string target_;
  const std::string name_;
  Digest key_;
};

}  // namespace d4r
