// Cuts and joins linear layers, for the back ends' weight packers.
#pragma once

#include "kernels/ops/network.h"

namespace d4r {

// The layer that computes `count` of the outputs.
Linear Outputs(const Linear& layer, int first, int count);
// What `count` of the inputs add to the outputs. The first share carries the bias.
Linear Share(const Linear& layer, int first, int count);
// The sum of two layers, with the inputs of `left` first. Only `right` may have a bias.
Linear Sum(const Linear& left, const Linear& right);
// `second` after `first`. Only `second` may have a bias.
Linear Compose(const Linear& first, const Linear& second);

}  // namespace d4r
