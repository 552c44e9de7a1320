// Engine Q: a small pyramid inside each tile of 16x16 pixels, which one launch runs from input to output.
#pragma once

#include <memory>

#include "engines/engine.h"
#include "engines/model/weight_file.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineQ(Device& device, const WeightFile& file);

}  // namespace d4r
