// Weights for checks that must not depend on what training made.
#pragma once

#include <cmath>
#include <random>

#include "kernels/ops/network.h"

namespace d4r {

// Scaled so that each layer keeps its input's size, and exact in halves.
inline Network RandomNetwork(Network network, std::mt19937& random) {
  const auto* block = std::get_if<SwinWeights>(&network.kind);
  const bool fp8 = std::holds_alternative<Fp8BlockWeights>(network.kind);
  const bool tables_are_scores = fp8 || (block != nullptr && block->shape.attention == Attention::kQueryKey);
  network.ForEachTensor(
      [&](const std::string& name, const std::vector<int>& shape, std::vector<float>& values) {
        float reach = shape.size() == 1 ? 0.5F : std::sqrt(3.F / static_cast<float>(shape.back()));
        if (name == "table" && tables_are_scores) reach = 3;
        // These scores have no scale of their own, and the MLP doubles its hidden layer.
        if (fp8 && name == "query.weight") reach *= 0.3F;
        if (fp8 && name == "up.weight") reach *= 0.5F;
        std::uniform_real_distribution uniform(-reach, reach);
        for (float& value : values) value = HalfToFloat(FloatToHalf(uniform(random)));
      });
  return network;
}

inline void MakeSlim(OnePassWeights& weights) {
  for (Linear* layer : {&weights.down[0], &weights.mix, &weights.hidden}) {
    for (size_t i = 0; i < layer->weight.size(); ++i) {
      if (i % kOnePassWidth >= kSlimWidth) layer->weight[i] = 0;
    }
  }
}

}  // namespace d4r
