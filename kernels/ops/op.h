// Everything that a stream can run.
#pragma once

#include <variant>

#include "kernels/base/fp8.h"
#include "kernels/ops/cnn_ops.h"
#include "kernels/ops/denoise_ops.h"
#include "kernels/ops/fp8_block_op.h"
#include "kernels/ops/one_pass_op.h"
#include "kernels/ops/optional_ops.h"
#include "kernels/ops/product_op.h"
#include "kernels/ops/scan_op.h"
#include "kernels/ops/swin_op.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r {

struct Op {
  std::variant<ExposureOp, IngestOp, AlphaOp, FrontOp, SwinOp, BackOp, Fp8BlockOp, Fp8ProbeOp, GuidesOp,
               EmbedOp, AccumulateOp, PoolOp, FilterOp, ScanOp, ProductOp, SumOp, TransposeOp, StemOp,
               MaxPoolOp, UpOp, DecodeOp, ResampleOp, ReactiveOp, ForgetOp, PresentOp, ScaleOp, LabelOp,
               RepeatOp, HoldOp, OnePassOp>
      kind;
};

}  // namespace d4r
