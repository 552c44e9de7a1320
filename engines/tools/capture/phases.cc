#include "engines/tools/capture/phases.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernels/reference/reference.h"
#include "kernels/tile/packing.h"

namespace d4r::capture {
namespace {

using tile::kWaveRows;

void AddRow(const reference::Product& product, int wave, int row, Phases& phases) {
  const size_t index = std::ranges::find(phases.layers, product.name) - phases.layers.begin();
  if (index == phases.layers.size()) phases.layers.emplace_back(product.name);
  const Linear& layer = product.layer;
  const auto matrix = [&](const char* role, int rows, int columns, int bits) -> Matrix& {
    const std::string key = absl::StrCat("p", index + 1, "_w", wave, "_", role);
    return phases.matrices.try_emplace(key, rows, columns, bits).first->second;
  };
  Matrix& a = matrix("A", kWaveRows, layer.inputs, 8);
  Matrix& b = matrix("B", layer.inputs, layer.outputs, 8);
  Matrix& c = matrix("C", kWaveRows, layer.outputs, 16);
  Matrix& d = matrix("D", kWaveRows, layer.outputs, 16);
  for (int k = 0; k < layer.inputs; ++k) a.at(row, k) = FloatToFp8(product.input[k]);
  for (int n = 0; n < layer.outputs; ++n) {
    for (int k = 0; k < layer.inputs && row == 0; ++k) b.at(k, n) = FloatToFp8(layer.at(n, k));
    c.at(row, n) = FloatToHalf((layer.bias.empty() ? 0 : layer.bias[n]) +
                               (product.residual.empty() ? 0 : product.residual[n]));
    d.at(row, n) = FloatToHalf(product.result[n]);
  }
}

}  // namespace

absl::StatusOr<Phases> TracePhases(const Launch& launch, Offset square) {
  Fp8BlockOp op = std::get<Fp8BlockOp>(launch.op.kind);
  const Extent squares = WindowGrid(op);
  if (square.x < 0 || square.y < 0 || square.x >= squares.width || square.y >= squares.height) {
    return absl::OutOfRangeError(absl::StrCat("layer ", launch.stage, " has ", squares.width, "x",
                                              squares.height, " blocks, and none at ", square.x, ",",
                                              square.y));
  }
  const Allocation& input = launch.memory[launch.IndexOf(UsedOperandsOf(launch.op).front())];
  op.input = AddressOf(input.before.data()) + (op.input - input.base);

  Phases phases;
  const bool small = op.shape.windows == Windows::kSmall;
  for (int window = 0; window < (small ? tile::kGroupWaves : 1); ++window) {
    reference::WatchWindow(op, std::get<Fp8BlockWeights>(launch.weights->kind),
                           square.x * kWindowSide - op.shift + window % 2 * kSmallWindowSide,
                           square.y * kWindowSide - op.shift + window / 2 * kSmallWindowSide,
                           [&](const reference::Product& product) {
                             AddRow(product, window + product.token / kWaveRows, product.token % kWaveRows,
                                    phases);
                           });
  }
  return phases;
}

}  // namespace d4r::capture
