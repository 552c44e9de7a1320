// The layers of engine E that run as ProductOps. d4r-profile tunes them.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/ops/convolution.h"

namespace d4r::e {

struct Layer {
  size_t weight_bytes() const { return sizeof(uint16_t) * side * side * inputs * outputs; }

  const char* stage;
  const char* tensor;
  int level, side, inputs, outputs;
};

inline constexpr std::array<Layer, 5> kLayers = {{
    {"down2", "down2.first", 2, 3, 64, 128},
    {"down3", "down3.first", 3, 3, 128, 128},
    {"down4", "down4.first", 4, 3, 128, 256},
    {"mid0", "mid.first", 5, 1, 256, 512},
    {"mid1", "mid.second", 5, 1, 512, 256},
}};

// `grid` is that of the layer's level: the tokens', halved so many times.
inline Convolution ConvolutionOf(const Layer& layer, Extent grid) {
  const auto axis = [&](int size) {
    return ConvolutionAxis{
        .input = size, .filter = layer.side, .left_pad = layer.side / 2, .right_pad = layer.side / 2};
  };
  return {.outputs = layer.outputs,
          .inputs = layer.inputs,
          .axis = {ConvolutionAxis(), axis(grid.height), axis(grid.width)}};
}

}  // namespace d4r::e
