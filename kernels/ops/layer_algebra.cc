#include "kernels/ops/layer_algebra.h"

namespace d4r {

Linear Outputs(const Linear& layer, int first, int count) {
  Linear part(layer.inputs, count);
  for (int o = 0; o < count; ++o) {
    if (!layer.bias.empty()) part.bias[o] = layer.bias[first + o];
    for (int i = 0; i < layer.inputs; ++i) part.weight[o * layer.inputs + i] = layer.at(first + o, i);
  }
  return part;
}

Linear Share(const Linear& layer, int first, int count) {
  Linear share(count, layer.outputs);
  if (first == 0 && !layer.bias.empty()) share.bias = layer.bias;
  for (int o = 0; o < layer.outputs; ++o) {
    for (int i = 0; i < count; ++i) share.weight[o * count + i] = layer.at(o, first + i);
  }
  return share;
}

Linear Sum(const Linear& left, const Linear& right) {
  Linear sum(left.inputs + right.inputs, right.outputs);
  sum.bias = right.bias;
  for (int o = 0; o < sum.outputs; ++o) {
    for (int i = 0; i < sum.inputs; ++i) {
      sum.weight[o * sum.inputs + i] = i < left.inputs ? left.at(o, i) : right.at(o, i - left.inputs);
    }
  }
  return sum;
}

Linear Compose(const Linear& first, const Linear& second) {
  Linear both(first.inputs, second.outputs);
  both.bias = second.bias;
  for (int o = 0; o < both.outputs; ++o) {
    for (int i = 0; i < both.inputs; ++i) {
      for (int k = 0; k < first.outputs; ++k)
        both.weight[o * both.inputs + i] += second.at(o, k) * first.at(k, i);
    }
  }
  return both;
}

}  // namespace d4r
