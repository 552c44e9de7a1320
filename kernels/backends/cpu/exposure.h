// ExposureOp. It looks at too few pixels to need vectors or threads.
#pragma once

#include "kernels/ops/temporal_ops.h"

namespace d4r::cpu {

FrameState MeasureExposure(const ExposureOp& op);

}  // namespace d4r::cpu
