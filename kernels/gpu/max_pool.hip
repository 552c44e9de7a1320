// MaxPoolOp. A thread takes eight channels of one place.
#include "kernels/gpu/strip.h"

namespace d4r::gpu {

D4R_EXPORT(tile::LaunchInfo, max_pool_launch) = kStripLaunch;

D4R_KERNEL(max_pool, tile::kGroupThreads, 8)(const MaxPoolOp op) {
  const int chunks = op.channels / 8;
  const Extent size = PooledChunks(op);
  RunStrip(size, [&](int column, int y) {
    const int x = static_cast<uint32_t>(column) / static_cast<uint32_t>(chunks);
    tile::Chunk children[4];
    D4R_UNROLL for (int child = 0; child < 4; ++child) {
      // A missing place repeats one that exists.
      const int place = Min(2 * y + child / 2, op.finer_grid.height - 1) * op.finer_grid.width +
                        Min(2 * x + child % 2, op.finer_grid.width - 1);
      children[child] = *isa::InPlane<const tile::Chunk>(op.finer, (place - x) * chunks + column);
    }
    tile::Chunk largest;
    D4R_UNROLL for (int i = 0; i < 4; ++i) {
      largest.pair[i] = isa::Max(isa::Max(children[0].pair[i], children[1].pair[i]),
                                 isa::Max(children[2].pair[i], children[3].pair[i]));
    }
    *isa::InPlane<tile::Chunk>(op.pooled, y * size.width + column) = largest;
  });
}

}  // namespace d4r::gpu
