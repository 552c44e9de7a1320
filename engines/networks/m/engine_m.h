// Engine M: the FP8 upscaler. docs/engines.md describes it.
#pragma once

#include <memory>

#include "engines/engine.h"
#include "engines/model/weight_file.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineM(Device& device, const WeightFile& file);

}  // namespace d4r
