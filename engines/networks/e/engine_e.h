// Engine E: a convolutional U-net in f16, between the shared temporal stages. docs/engines.md describes it.
#pragma once

#include <memory>

#include "engines/engine.h"
#include "engines/model/weight_file.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineE(Device& device, const WeightFile& file);

}  // namespace d4r
