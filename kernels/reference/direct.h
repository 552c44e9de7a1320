// Convolutions and GEMMs by their definitions, one element of the result at a time, in doubles. It knows
// nothing of ProductOps, so it can judge them.
#pragma once

#include <array>
#include <span>

#include "kernels/ops/convolution.h"

namespace d4r::reference {

// Of activations: (group, image, channel, z, y, x). Of weights: (group, output, input, z, y, x). Of a GEMM's
// matrices: (m, k), (n, k) and (m, n).
using Coordinates = std::array<int64_t, 6>;

struct Tensor {
  int64_t IndexOf(const Coordinates& at) const;
  // False for an index in the padding between rows, or past the end.
  bool Locate(int64_t index, Coordinates& at) const;
  int64_t elements() const;
  // From the first element to just past the last.
  int64_t span() const;

  Coordinates size = {1, 1, 1, 1, 1, 1};
  Coordinates stride = {};
  std::span<const float> values;  // by index; they repeat if the tensor is longer
};

// Input, weights and output; or a GEMM's left, right and result.
using Tensors = std::array<Tensor, 3>;

constexpr int ResultOf(Direction direction) {
  return direction == Direction::kBackwardData ? 0 : direction == Direction::kBackwardWeight ? 1 : 2;
}

// NGCHW or GNCHW, and GKCYX.
struct ChannelsFirst {
  bool activations = false, weights = false;
};

// Without values.
Tensors LayOut(const Convolution& convolution, ChannelsFirst first = {});
Tensors LayOut(const Gemm& gemm);

struct Sum {
  double value = 0;
  double squares = 0;  // of the terms
};

// A GEMM ignores `convolution`.
Sum DirectSum(const Convolution& convolution, Direction direction, const Tensors& tensors,
              const Coordinates& at);

}  // namespace d4r::reference
