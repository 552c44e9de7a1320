// Each op, plainly: scalar floats, one thread, rounding to halves only where memory holds halves. The
// conformance suite compares every back end with it.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/device/device.h"
#include "kernels/ops/network.h"
#include "kernels/ops/op.h"

namespace d4r::reference {

using Vector = std::vector<float>;

Vector Apply(const Linear& layer, std::span<const float> input);

void Run(const ExposureOp& op);
void Run(const IngestOp& op);
void Run(const AlphaOp& op);
// These ignore op.weights.
void Run(const FrontOp& op, const FrontWeights& weights);
void Run(const SwinOp& op, const SwinWeights& weights);
void Run(const BackOp& op, const BackWeights& weights);

std::unique_ptr<Device> MakeDevice();

}  // namespace d4r::reference
