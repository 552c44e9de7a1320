// AlphaOp.
#include "kernels/gpu/work_items.h"
#include "kernels/ops/alpha_rule.h"
#include "kernels/tile/tile.h"

namespace d4r::gpu {

D4R_EXPORT(tile::LaunchInfo, alpha_launch) = {kPatchColumns, 0, 0, 0, tile::kFamily};

D4R_KERNEL(alpha, kPatchColumns, 8)(const AlphaOp op) {
  const Extent size = op.sampling.output;
  const int patches_across = PixelPatches(size).width;
  const int x = isa::BlockIndex() % patches_across * kPixelPatch.width + isa::ThreadIndex();
  const int top = isa::BlockIndex() / patches_across * kPixelPatch.height;
  isa::AwaitPreviousKernel();
  if (x >= size.width) return;
  D4R_NO_UNROLL for (int y = top; y < Min(top + kPixelPatch.height, size.height); ++y)
      UpscaleAlphaPixel(op, x, y);
}

}  // namespace d4r::gpu
