// Each op, plainly: scalar floats, one thread, rounding to halves only where memory holds halves, and to FP8
// wherever a kernel must. The conformance suite compares every back end with it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/backends/host/host_device.h"
#include "kernels/ops/network.h"
#include "kernels/ops/op.h"
#include "kernels/ops/optional_rules.h"

namespace d4r::reference {

using Vector = std::vector<float>;

Vector Apply(const Linear& layer, std::span<const float> input);

void Run(const ExposureOp& op);
void Run(const IngestOp& op);
void Run(const AlphaOp& op);
void Run(const Fp8ProbeOp& op);
void Run(const GuidesOp& op);
void Run(const AccumulateOp& op);
void Run(const PoolOp& op);
void Run(const FilterOp& op);
void Run(const ScanOp& op);
void Run(const MaxPoolOp& op);
void Run(const ProductOp& op);
void Run(const SumOp& op);
void Run(const TransposeOp& op);
void Run(const OptionalOp auto& op) {
  for (int y = 0; y < GridOf(op).height; ++y) {
    for (int x = 0; x < GridOf(op).width; ++x) RunPixel(op, x, y);
  }
}
// For TokenKind::kSamples.
void Run(const FrontOp& op);
// These ignore op.weights.
void Run(const FrontOp& op, const FrontWeights& weights);
void Run(const SwinOp& op, const SwinWeights& weights);
void Run(const BackOp& op, const BackWeights& weights);
void Run(const Fp8BlockOp& op, const Fp8BlockWeights& weights);
void Run(const EmbedOp& op, const EmbedWeights& weights);
void Run(const StemOp& op, const StemWeights& weights);
void Run(const UpOp& op, const UpWeights& weights);
void Run(const OnePassOp& op, const OnePassWeights& weights);

// One token through one layer of an FP8 block: result = residual + layer(input).
struct Product {
  const char* name;
  const Linear& layer;
  int token;                                       // among the window's keys
  std::span<const float> input, residual, result;  // the residual may be empty
};
using Watcher = std::function<void(const Product&)>;

// Shows each product of the window at (left, top), for tokens outside the grid too. It writes no memory.
void WatchWindow(const Fp8BlockOp& op, const Fp8BlockWeights& weights, int left, int top,
                 const Watcher& watcher);

std::unique_ptr<HostExecutor> MakeExecutor();
std::unique_ptr<Device> MakeDevice();

}  // namespace d4r::reference
