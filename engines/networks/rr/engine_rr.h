// Engine RR: denoises and upscales path-traced frames. docs/engines.md describes it.
#pragma once

#include <memory>

#include "engines/engine.h"
#include "engines/model/weight_file.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<Engine>> LoadEngineRr(Device& device, const WeightFile& file);

}  // namespace d4r
