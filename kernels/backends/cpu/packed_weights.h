// Weights as the CPU kernels read them: floats in the order of use, so a kernel needs only a cursor.
//
// A *layer* is a run of panels of kPanelOutputs outputs: their biases, then their weights input by input.
// A *table* is a Row for each key, with the queries as its items.
//
//   front: quad layer; for each quad, its share of the embedding
//   back:  for each quad, a layer from token and features to wide; hidden layer; controls layer
//   Swin:  for each child, its share of the merge
//          for each head: a layer to its values, or to values, queries and keys; table; its share of `out`
//          for each kMlpSlice hidden channels: their part of `up`; their share of `down`
//          for each child, its part of the expansion
//   FP8:   as Swin, with a layer to values and queries for each head, and any controls before the expansion
//   embed: hidden layer; embedding
//   stem:  for each line of taps, its share of the 3x3 layer; the 1x1 layer
//   up:    its layers
//   Q:     the width of level 0 and of `mixed`, to which the layers are cut; first layer
//          going down, each child's share of each level; going up, each child's part
//          a layer from level 0 and features to `mixed`; one from `mixed` and level 0 to hidden; controls
//          layer
//
// Layers are cut into such pieces so that each one's input stays in the first-level cache.
#pragma once

#include <vector>

#include "kernels/ops/network.h"

namespace d4r::cpu {

inline constexpr int kPanelOutputs = 4;
inline constexpr int kMlpSlice = 64;

constexpr int LayerFloats(int inputs, int outputs) { return (1 + inputs) * outputs; }

// Where a head is as wide as a token it can mix the tokens themselves at no extra cost. Its value layer is
// then multiplied into `out`, and is not stored.
constexpr bool FoldsValues(const SwinShape& shape) {
  return shape.attention == Attention::kPosition && shape.channels == kHeadChannels;
}

// Queries and score tables are scaled so that the softmax is in base 2 with no further factor. An FP8
// block's matrices are rounded.
std::vector<float> PackWeights(const Network& network);

}  // namespace d4r::cpu
