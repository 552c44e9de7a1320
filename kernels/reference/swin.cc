#include <cmath>
#include <numeric>

#include "kernels/reference/plane.h"
#include "kernels/reference/reference.h"

namespace d4r::reference {
namespace {

using Window = std::vector<Vector>;

void Add(Vector& to, std::span<const float> values) {
  std::ranges::transform(to, values, to.begin(), std::plus<>());
}

Vector Normalize(Vector token) {
  const float squares = std::inner_product(token.begin(), token.end(), token.begin(), 0.F);
  const float scale = 1 / std::sqrt(squares / static_cast<float>(token.size()) + kNormEpsilon);
  for (float& value : token) value *= scale;
  return token;
}

float Gelu(float x) {
  const float c = std::clamp(x, -2.F, 2.F);
  return x * (0.5F + c * (0.41216F - 0.08108F * std::abs(c)));
}

void Softmax(Vector& scores) {
  const float top = std::ranges::max(scores);
  for (float& score : scores) score = std::exp(score - top);
  const float sum = std::accumulate(scores.begin(), scores.end(), 0.F);
  for (float& score : scores) score /= sum;
}

void Attend(const SwinWeights& weights, Window& window) {
  Window queries;
  Window keys;
  Window values;
  for (const Vector& token : window) {
    const Vector normal = Normalize(token);
    queries.push_back(Apply(weights.query, normal));
    keys.push_back(Apply(weights.key, normal));
    values.push_back(Apply(weights.value, normal));
  }
  for (int i = 0; i < kWindowTokens; ++i) {
    Vector mixed(weights.out.inputs);
    for (int head = 0; head < weights.shape.heads; ++head) {
      const int first = head * kHeadChannels;
      const float* row = &weights.table[(head * kWindowTokens + i) * kWindowTokens];
      Vector share(row, row + kWindowTokens);
      if (weights.shape.attention == Attention::kQueryKey) {
        for (int j = 0; j < kWindowTokens; ++j) {
          const float* query = &queries[i][first];
          share[j] += std::inner_product(query, query + kHeadChannels, &keys[j][first], 0.F) /
                      std::sqrt(static_cast<float>(kHeadChannels));
        }
        Softmax(share);
      }
      for (int j = 0; j < kWindowTokens; ++j) {
        for (int c = first; c < first + kHeadChannels; ++c) mixed[c] += share[j] * values[j][c];
      }
    }
    Add(window[i], Apply(weights.out, mixed));
  }
}

void RunWindow(const SwinOp& op, const SwinWeights& weights, int left, int top) {
  const SwinShape& shape = op.shape;
  const Plane tokens = {op.tokens, op.grid, shape.channels};
  const Plane finer = {op.finer, op.finer_grid, std::max(shape.merge_from, shape.expand_to)};

  Window window;
  for (int i = 0; i < kWindowTokens; ++i) {
    const int x = std::clamp(left + i % kWindowSide, 0, op.grid.width - 1);
    const int y = std::clamp(top + i / kWindowSide, 0, op.grid.height - 1);
    if (shape.merge_from == 0) {
      window.push_back(tokens.Load(x, y));
      continue;
    }
    Vector joined;
    for (int child = 0; child < 4; ++child) {
      const Vector part = finer.Load(2 * x + child % 2, 2 * y + child / 2);
      joined.insert(joined.end(), part.begin(), part.end());
    }
    window.push_back(Apply(weights.merge, joined));
  }

  Attend(weights, window);

  for (int i = 0; i < kWindowTokens; ++i) {
    const int x = left + i % kWindowSide;
    const int y = top + i / kWindowSide;
    if (!tokens.Contains(x, y)) continue;
    Vector hidden = Apply(weights.up, window[i]);
    std::ranges::transform(hidden, hidden.begin(), Gelu);
    Add(window[i], Apply(weights.down, hidden));
    if (shape.expand_to == 0) {
      tokens.Store(x, y, window[i]);
      continue;
    }
    const Vector children = Apply(weights.expand, window[i]);
    for (int child = 0; child < 4; ++child) {
      if (!finer.Contains(2 * x + child % 2, 2 * y + child / 2)) continue;
      Vector skip = finer.Load(2 * x + child % 2, 2 * y + child / 2);
      Add(skip, std::span(children).subspan(child * skip.size(), skip.size()));
      finer.Store(2 * x + child % 2, 2 * y + child / 2, skip);
    }
  }
}

}  // namespace

Vector Apply(const Linear& layer, std::span<const float> input) {
  Vector output = layer.bias;
  output.resize(layer.outputs);
  for (int i = 0; i < layer.inputs; ++i) {
    for (int o = 0; o < layer.outputs; ++o) output[o] += layer.at(o, i) * input[i];
  }
  return output;
}

void Run(const SwinOp& op, const SwinWeights& weights) {
  for (int top = -op.shift; top < op.grid.height; top += kWindowSide) {
    for (int left = -op.shift; left < op.grid.width; left += kWindowSide) RunWindow(op, weights, left, top);
  }
}

}  // namespace d4r::reference
