// Everything that a stream can run.
#pragma once

#include <variant>

#include "kernels/ops/swin_op.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r {

struct Op {
  std::variant<ExposureOp, IngestOp, AlphaOp, FrontOp, SwinOp, BackOp> kind;
};

}  // namespace d4r
