// Where an engine gets the tiles of its products.
#pragma once

#include "kernels/ops/product_op.h"

namespace d4r {

class TileSource {
 public:
  virtual ~TileSource() = default;

  // One that supports the op on the engine's device. It is asked as a view is made, never during a frame, so
  // it may read a file. From any thread.
  virtual ProductTile Choose(const ProductOp& op) const = 0;
};

}  // namespace d4r
