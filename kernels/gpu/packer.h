// Writes what tile/ declares for memory, with the padding that a kernel's structs have.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "kernels/ops/network.h"
#include "kernels/tile/packing.h"

namespace d4r::gpu {

class Packer {
 public:
  // Of an input and an output, which count from 0.
  using Weight = std::function<float(int, int)>;

  explicit Packer(const tile::LaunchInfo& kernel)
      : family_(kernel.family), native_fp8_(kernel.native_fp8 != 0) {}

  void AddMatrix(int inputs, int outputs, const Weight& weight);
  void AddMatrix(const Linear& layer, float scale = 1);
  void AddFp8Matrix(int inputs, int outputs, const Weight& weight);
  void AddFp8Matrix(const Linear& layer);
  // Its columns are tokens, which keep their order.
  void AddTable(const float* table, int rows, int columns, float scale = 1);
  // A tile::Layer. Outputs that `layer` lacks are zero.
  void AddLayer(const Linear& layer, int width);
  void AddBias(const Linear& layer);
  // As a half.
  void Add(float value);

  std::vector<std::byte> Finish();

 private:
  // Returns the start of `bytes` new ones, aligned for a matrix.
  std::byte* Extend(size_t bytes);

  tile::Family family_;
  bool native_fp8_;
  std::vector<std::byte> bytes_;
};

}  // namespace d4r::gpu
