#include <algorithm>
#include <cstring>

#include "kernels/reference/reference.h"

namespace d4r::reference {
namespace {

uint64_t IndexOf(const Gather& matrix, int group, const GatherTerm& place, const GatherTerm& value) {
  return static_cast<uint64_t>(group) * matrix.group_stride + (place.offset + value.offset);
}

// The terms of the sum for one row or one column of the result.
Vector Line(const ProductOp& op, const Gather& side, int group, int outer) {
  Vector line(op.inner());
  for (int k = 0; k < op.inner(); ++k) {
    const GatherTerm place = side.OfPlace(side.transposed != 0 ? k : outer);
    const GatherTerm value = side.OfValue(side.transposed != 0 ? outer : k);
    if (side.Holds(place, value)) {
      line[k] = LoadElement(op.element, side.address, IndexOf(side, group, place, value));
    }
  }
  return line;
}

}  // namespace

void Run(const ProductOp& op) {
  for (int group = 0; group < op.groups; ++group) {
    std::vector<Vector> right(op.columns());
    for (int column = 0; column < op.columns(); ++column) right[column] = Line(op, op.right, group, column);
    for (int row = 0; row < op.rows(); ++row) {
      const Vector left = Line(op, op.left, group, row);
      for (int column = 0; column < op.columns(); ++column) {
        const uint64_t index = IndexOf(op.result, group, op.result.OfPlace(row), op.result.OfValue(column));
        for (int64_t part = 0; part < op.parts; ++part) {
          const int64_t end = std::min<int64_t>((part + 1) * op.part_inner(), op.inner());
          float sum = 0;
          for (int64_t k = part * op.part_inner(); k < end; ++k) sum += left[k] * right[column][k];
          if (op.bias != 0) sum += At<const float>(op.bias)[group * op.columns() + column];
          StoreElement(op.result_element, op.result.address, index + part * op.part_stride,
                       op.relu != 0 ? Max(sum, 0.F) : sum);
        }
      }
    }
  }
}

void Run(const SumOp& op) {
  for (int i = 0; i < op.count; ++i) {
    float sum = 0;
    for (int64_t part = 0; part < op.part_count; ++part)
      sum += At<const float>(op.parts)[part * op.count + i];
    StoreElement(op.element, op.result, i, sum);
  }
}

void Run(const TransposeOp& op) {
  for (int64_t batch = 0; batch < op.batches; ++batch) {
    for (int row = 0; row < op.rows; ++row) {
      for (int column = 0; column < op.columns; ++column) {
        std::memcpy(At<char>(op.to) + ((batch * op.columns + column) * op.rows + row) * op.element_bytes,
                    At<char>(op.from) + ((batch * op.rows + row) * op.columns + column) * op.element_bytes,
                    op.element_bytes);
      }
    }
  }
}

}  // namespace d4r::reference
