#include "kernels/reference/direct.h"

#include <algorithm>
#include <numeric>

namespace d4r::reference {
namespace {

enum Dimension : uint8_t { kGroup, kOuter, kChannel, kZ, kY, kX };

Tensor Packed(const Coordinates& size, bool group_first, bool channel_first) {
  std::array order = {kOuter, kZ, kY, kX, kGroup, kChannel};
  if (group_first) order = {kGroup, kOuter, kZ, kY, kX, kChannel};
  if (channel_first) order = {kOuter, kGroup, kChannel, kZ, kY, kX};
  if (group_first && channel_first) order = {kGroup, kOuter, kChannel, kZ, kY, kX};
  Tensor tensor = {.size = size};
  int64_t stride = 1;
  for (auto dimension = order.rbegin(); dimension != order.rend(); ++dimension) {
    tensor.stride[*dimension] = stride;
    stride *= size[*dimension];
  }
  return tensor;
}

Tensor Matrix(int rows, int columns, const GemmMatrix& matrix) {
  return {{rows, columns, 1, 1, 1, 1},
          matrix.transposed ? Coordinates{1, matrix.stride} : Coordinates{matrix.stride, 1}};
}

// Adds the products of two lines, each of which starts at a place and runs along one dimension.
void AddLines(const Tensor& a, const Coordinates& in_a, int along_a, const Tensor& b, const Coordinates& in_b,
              int along_b, Sum& sum) {
  const auto value = [](const Tensor& tensor, int64_t index) -> double {
    return tensor.values[static_cast<uint32_t>(index) % static_cast<uint32_t>(tensor.values.size())];
  };
  const int64_t first_a = a.IndexOf(in_a);
  const int64_t first_b = b.IndexOf(in_b);
  for (int64_t i = 0; i < a.size[along_a]; ++i) {
    const double term = value(a, first_a + i * a.stride[along_a]) * value(b, first_b + i * b.stride[along_b]);
    sum.value += term;
    sum.squares += term * term;
  }
}

// Calls `visit` with `at` moved to each (z, y, x) of the tensor.
void ForEachPlace(const Tensor& tensor, Coordinates at, const auto& visit) {
  for (at[kZ] = 0; at[kZ] < tensor.size[kZ]; ++at[kZ]) {
    for (at[kY] = 0; at[kY] < tensor.size[kY]; ++at[kY]) {
      for (at[kX] = 0; at[kX] < tensor.size[kX]; ++at[kX]) visit(at);
    }
  }
}

// The input place that an output place reads through a tap. False in the padding.
bool FindInput(const Convolution& convolution, const Coordinates& out, const Coordinates& tap,
               Coordinates& in) {
  for (int d = kZ; d <= kX; ++d) {
    const ConvolutionAxis& axis = convolution.axis[d - kZ];
    in[d] = out[d] * axis.stride + tap[d] * axis.dilation - axis.left_pad;
    if (in[d] < 0 || in[d] >= axis.input) return false;
  }
  return true;
}

// The output place that reads an input place through a tap, if there is one.
bool FindOutput(const Convolution& convolution, const Coordinates& in, const Coordinates& tap,
                Coordinates& out) {
  for (int d = kZ; d <= kX; ++d) {
    const ConvolutionAxis& axis = convolution.axis[d - kZ];
    const int64_t scaled = in[d] + axis.left_pad - tap[d] * axis.dilation;
    out[d] = scaled / axis.stride;
    if (scaled < 0 || scaled % axis.stride != 0 || out[d] >= axis.output()) return false;
  }
  return true;
}

}  // namespace

int64_t Tensor::IndexOf(const Coordinates& at) const {
  return std::inner_product(at.begin(), at.end(), stride.begin(), int64_t{0});
}

bool Tensor::Locate(int64_t index, Coordinates& at) const {
  at = {};
  while (index > 0) {
    size_t widest = size.size();
    for (size_t d = 0; d < size.size(); ++d) {
      if (size[d] > 1 && stride[d] <= index && (widest == size.size() || stride[d] > stride[widest]))
        widest = d;
    }
    if (widest == size.size() || index / stride[widest] >= size[widest]) return false;
    at[widest] = index / stride[widest];
    index %= stride[widest];
  }
  return true;
}

int64_t Tensor::elements() const {
  return std::accumulate(size.begin(), size.end(), int64_t{1}, std::multiplies());
}

int64_t Tensor::span() const {
  Coordinates last = size;
  for (int64_t& coordinate : last) --coordinate;
  return IndexOf(last) + 1;
}

Tensors LayOut(const Convolution& convolution, ChannelsFirst first) {
  const auto& [groups, batch, outputs, inputs, axis, groups_first, element] = convolution;
  const auto& [z, y, x] = axis;
  return {
      Packed({groups, batch, inputs, z.input, y.input, x.input}, groups_first, first.activations),
      Packed({groups, outputs, inputs, z.filter, y.filter, x.filter}, true, first.weights),
      Packed({groups, batch, outputs, z.output(), y.output(), x.output()}, groups_first, first.activations)};
}

Tensors LayOut(const Gemm& gemm) {
  return {Matrix(gemm.rows, gemm.inner, gemm.left), Matrix(gemm.columns, gemm.inner, gemm.right),
          Matrix(gemm.rows, gemm.columns, gemm.result)};
}

Sum DirectSum(const Convolution& convolution, Direction direction, const Tensors& tensors,
              const Coordinates& at) {
  const Tensor& input = tensors[0];
  const Tensor& weights = tensors[1];
  const Tensor& output = tensors[2];
  Sum sum;
  if (direction == Direction::kGemm) {
    AddLines(tensors[0], {at[0]}, 1, tensors[1], {at[1]}, 1, sum);
  } else if (direction == Direction::kForward) {
    ForEachPlace(weights, {at[kGroup], at[kChannel]}, [&](const Coordinates& tap) {
      Coordinates in = {at[kGroup], at[kOuter]};
      if (FindInput(convolution, at, tap, in)) AddLines(input, in, kChannel, weights, tap, kChannel, sum);
    });
  } else if (direction == Direction::kBackwardData) {
    ForEachPlace(weights, {at[kGroup], 0, at[kChannel]}, [&](const Coordinates& tap) {
      Coordinates out = {at[kGroup], at[kOuter]};
      if (FindOutput(convolution, at, tap, out)) AddLines(output, out, kChannel, weights, tap, kOuter, sum);
    });
  } else {
    ForEachPlace(output, {at[kGroup], 0, at[kOuter]}, [&](const Coordinates& out) {
      Coordinates in = {at[kGroup], 0, at[kChannel]};
      if (FindInput(convolution, out, at, in)) AddLines(output, out, kOuter, input, in, kOuter, sum);
    });
  }
  return sum;
}

}  // namespace d4r::reference
