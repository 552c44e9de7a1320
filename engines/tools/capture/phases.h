// Phase dumps: the operands of each FP8 product, D = A B + C, that one thread block makes. docs/capture.md
// has the format.
#pragma once

#include <string>
#include <vector>

#include "engines/tools/capture/launch.h"
#include "engines/tools/capture/npz.h"

namespace d4r::capture {

struct Phases {
  std::vector<std::string> layers;  // of phase 1 and on
  Matrices matrices;
};

// As the plain reference computes them. The launch must be an Fp8BlockOp; `square` is a place in its
// WindowGrid.
absl::StatusOr<Phases> TracePhases(const Launch& launch, Offset square);

}  // namespace d4r::capture
