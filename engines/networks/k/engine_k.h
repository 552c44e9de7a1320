// Engine K: a U-net of eleven Swin blocks in f16, between the shared temporal stages.
#pragma once

#include <memory>

#include "engines/engine.h"
#include "engines/model/weight_file.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineK(Device& device, const WeightFile& file);

}  // namespace d4r
