// The weights of one op, in plain floats, as Device::PackWeights takes them.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/ops/cnn_ops.h"
#include "kernels/ops/fp8_block_op.h"
#include "kernels/ops/one_pass_op.h"
#include "kernels/ops/swin_op.h"
#include "kernels/ops/temporal_ops.h"

namespace d4r {

// y = W x + b, stored as PyTorch stores it.
struct Linear {
  Linear() = default;
  Linear(int inputs, int outputs, bool has_bias = true)
      : inputs(inputs),
        outputs(outputs),
        weight(static_cast<size_t>(inputs) * outputs),
        bias(has_bias ? outputs : 0) {}

  float at(int output, int input) const { return weight[static_cast<size_t>(output) * inputs + input]; }

  int inputs = 0;
  int outputs = 0;
  std::vector<float> weight;  // [outputs][inputs]
  std::vector<float> bias;    // may be empty
};

// Wherever four tokens or quads are joined or split, they go in reading order.
struct SwinWeights {
  explicit SwinWeights(const SwinShape& shape);

  SwinShape shape;
  Linear merge;              // empty unless the shape merges
  Linear query, key;         // empty with position attention
  Linear value, out;         // head after head
  std::vector<float> table;  // [heads][query][key]
  Linear up, down;
  Linear expand;  // empty unless the shape expands
};

// Back ends round its matrices to FP8, and keep tables and biases as halves.
struct Fp8BlockWeights {
  explicit Fp8BlockWeights(const Fp8Shape& shape);

  Fp8Shape shape;
  Linear merge;              // empty unless the shape merges
  Linear query, value, out;  // head after head; the queries are the keys too
  std::vector<float> table;  // [heads][query][key]
  Linear up, down;
  Linear expand;    // empty unless the shape expands
  Linear controls;  // empty unless the shape predicts
};

struct EmbedWeights {
  EmbedWeights();

  Linear hidden, embed;
};

struct StemWeights {
  StemWeights();

  Linear down0;  // its inputs are (y, x, channel)
  Linear down1;
};

struct UpWeights {
  explicit UpWeights(const UpShape& shape);

  UpShape shape;
  Linear first;
  Linear second;  // empty with one layer
};

struct FrontWeights {
  explicit FrontWeights(TokenKind kind = TokenKind::kHalves);

  TokenKind kind;
  Linear quad, embed;
};

struct BackWeights {
  explicit BackWeights(TokenKind kind = TokenKind::kHalves);

  TokenKind kind;
  Linear head;  // token -> 4 quads x wide, or to one from a sample's token; no bias
  Linear quad;  // features -> wide, added to it
  Linear hidden, controls;
};

// With ReLU after each step but the last:
//
//   level 0 = first(features)             level i + 1 = down[i](its four children)
//   level i += its share of up[i](level i + 1), from the top down
//   mixed = again(features) + mix(level 0)
//   controls(hidden(level 0, mixed))
struct OnePassWeights {
  OnePassWeights();

  // Whether no layer reads more than the first kSlimWidth channels of level 0 and of `mixed`. A back end may
  // then leave the others out.
  bool IsSlim() const;

  Linear first;
  Linear down[kCoarseLevels], up[kCoarseLevels];
  Linear again;
  Linear mix;  // no bias
  Linear hidden, controls;
};

// Constructors size the tensors; loaders fill them through ForEachTensor.
struct Network {
  using TensorVisitor =
      std::function<void(const std::string& name, const std::vector<int>& shape, std::vector<float>& values)>;

  void ForEachTensor(const TensorVisitor& visit);

  std::variant<FrontWeights, SwinWeights, BackWeights, Fp8BlockWeights, EmbedWeights, StemWeights, UpWeights,
               OnePassWeights>
      kind;
};

}  // namespace d4r
