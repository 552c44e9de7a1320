// Phase dumps: the operands of each FP8 product, D = A B + C, that one thread block makes, in an .npz file.
//
//   p{phase}_w{wave}_A  uint8 [16, K]   the e4m3 codes of the wave's tokens
//   p{phase}_w{wave}_B  uint8 [K, N]    those of the weights
//   p{phase}_w{wave}_C  uint16 [16, N]  f16 bits: the bias, plus the residual for `out` and `down`
//   p{phase}_w{wave}_D  uint16 [16, N]  f16 bits of the result
//
// Phases count from 1: those of merge, query, value, out, up, down, controls and expand that the block has.
// Attention's own products are not FP8, and are left out. Channels are in the layers' own order. In M, waves
// 0 to 3 are the four 4x4 windows. In RR they are two rows each, and waves 4 and 5 are the border, which ends
// with `value`.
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
