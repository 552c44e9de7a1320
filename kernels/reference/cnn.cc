// E's stages that are not products.
#include "kernels/reference/layers.h"

namespace d4r::reference {
namespace {

Vector ApplyWithRelu(const Linear& layer, const Vector& input) {
  Vector output = Apply(layer, input);
  for (float& value : output) value = std::max(value, 0.F);
  return output;
}

void Fill(const Plane& plane, const std::function<Vector(int, int)>& value) {
  for (int y = 0; y < plane.size.height; ++y) {
    for (int x = 0; x < plane.size.width; ++x) plane.Store(x, y, value(x, y));
  }
}

Vector Pool(const Plane& finer, int x, int y) {
  Vector largest = finer.Load(2 * x, 2 * y);
  for (int child = 1; child < 4; ++child) {
    if (!finer.Contains(2 * x + child % 2, 2 * y + child / 2)) continue;
    const Vector other = finer.Load(2 * x + child % 2, 2 * y + child / 2);
    for (size_t c = 0; c < other.size(); ++c) largest[c] = std::max(largest[c], other[c]);
  }
  return largest;
}

Vector JoinNeighbors(const Plane& plane, int x, int y) {
  Vector joined;
  for (int v = y - 1; v <= y + 1; ++v) {
    for (int u = x - 1; u <= x + 1; ++u) {
      const Vector part = plane.Contains(u, v) ? plane.Load(u, v) : Vector(plane.channels);
      joined.insert(joined.end(), part.begin(), part.end());
    }
  }
  return joined;
}

// At the centre of place (x, y) of the finer level.
Vector Interpolate(const Plane& coarser, int x, int y) {
  Vector sum(coarser.channels);
  const auto share = [](int fine, int coarse) {
    const float centre = (static_cast<float>(fine) + 0.5F) / 2 - 0.5F;
    return std::max(1 - Abs(centre - static_cast<float>(coarse)), 0.F);
  };
  for (int v = y / 2 - 1; v <= y / 2 + 1; ++v) {
    for (int u = x / 2 - 1; u <= x / 2 + 1; ++u) {
      const float weight = share(x, u) * share(y, v);
      if (weight == 0) continue;
      const Vector part = coarser.Load(u, v);
      for (size_t c = 0; c < part.size(); ++c) sum[c] += weight * part[c];
    }
  }
  return sum;
}

}  // namespace

void Run(const StemOp& op, const StemWeights& weights) {
  const Plane tokens = {op.tokens, op.grid, kStemInputs};
  const Plane skip0 = {op.skip0, op.grid, kStemChannels0};
  const Plane skip1 = {op.skip1, Halved(op.grid), kStemChannels1};
  Fill(skip0, [&](int x, int y) { return ApplyWithRelu(weights.down0, JoinNeighbors(tokens, x, y)); });
  Fill(skip1, [&](int x, int y) { return ApplyWithRelu(weights.down1, Pool(skip0, x, y)); });
  Run(MaxPoolOp{op.skip1, op.pooled, skip1.size, skip1.channels});
}

void Run(const MaxPoolOp& op) {
  const Plane finer = {op.finer, op.finer_grid, op.channels};
  Fill({op.pooled, Halved(op.finer_grid), op.channels}, [&](int x, int y) { return Pool(finer, x, y); });
}

void Run(const UpOp& op, const UpWeights& weights) {
  const Plane coarser = {op.coarser, Halved(op.grid), op.shape.channels};
  const Plane skip = {op.skip, op.grid, op.shape.channels};
  Fill({op.output, op.grid, op.shape.outputs}, [&](int x, int y) {
    Vector values = skip.Load(x, y);
    Add(values, Interpolate(coarser, x, y));
    values = ApplyWithRelu(weights.first, values);
    return op.shape.layers == 2 ? ApplyWithRelu(weights.second, values) : values;
  });
}

}  // namespace d4r::reference
