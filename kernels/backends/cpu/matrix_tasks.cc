#include "kernels/backends/cpu/matrix_tasks.h"

#include <algorithm>
#include <utility>

namespace d4r::cpu {
namespace {

constexpr int kSide = 64;
constexpr int kSumRun = 1024;
constexpr int kTransposeRows = 32;

using Square = float[kSide][kSide];

// square[k][outer], with zeros past the ends.
void LoadSquare(const ProductOp& op, const Gather& side, int group, int first_outer, int first_k, int end_k,
                Square& square) {
  const bool transposed = side.transposed != 0;
  const int outers = std::min(kSide, (transposed ? side.values : side.places) - first_outer);
  GatherTerm terms[kSide];
  for (int i = 0; i < outers; ++i)
    terms[i] = transposed ? side.OfValue(first_outer + i) : side.OfPlace(first_outer + i);
  for (int k = 0; k < std::min(kSide, end_k - first_k); ++k) {
    const GatherTerm term = transposed ? side.OfPlace(first_k + k) : side.OfValue(first_k + k);
    for (int i = 0; i < kSide; ++i) {
      square[k][i] = i < outers && side.Holds(term, terms[i])
                         ? LoadElement(op.element, side.address,
                                       group * side.group_stride + term.offset + terms[i].offset)
                         : 0;
    }
  }
}

template <typename Word>
void TransposeBand(const TransposeOp& op, int64_t batch, int top) {
  const Word* from = At<const Word>(op.from) + batch * op.rows * op.columns;
  Word* to = At<Word>(op.to) + batch * op.rows * op.columns;
  const int bottom = top + std::min(kTransposeRows, op.rows - top);
  for (int column = 0; column < op.columns; ++column) {
    for (int row = top; row < bottom; ++row) to[column * op.rows + row] = from[row * op.columns + column];
  }
}

}  // namespace

int ProductTasks(const ProductOp& op) {
  return CeilDiv(op.rows(), kSide) * CeilDiv(op.columns(), kSide) * op.parts * op.groups;
}

void ProductTask(const ProductOp& op, int task) {
  const auto take = [&](int radix) { return std::exchange(task, task / radix) % radix; };
  const int left_column = take(CeilDiv(op.columns(), kSide)) * kSide;
  const int top = take(CeilDiv(op.rows(), kSide)) * kSide;
  const int64_t part = take(op.parts);
  const int group = task;
  const auto bound = [&](int64_t i) {
    return static_cast<int>(std::min<int64_t>(i * op.part_inner(), op.inner()));
  };
  Square left, right, sums = {};
  for (int first = bound(part), end = bound(part + 1); first < end; first += kSide) {
    LoadSquare(op, op.left, group, top, first, end, left);
    LoadSquare(op, op.right, group, left_column, first, end, right);
    for (int row = 0; row < kSide; ++row) {
      for (int k = 0; k < std::min(kSide, end - first); ++k) {
        for (int column = 0; column < kSide; ++column) sums[row][column] += left[k][row] * right[k][column];
      }
    }
  }
  for (int row = top; row < std::min(top + kSide, op.rows()); ++row) {
    const uint64_t start =
        part * op.part_stride + group * op.result.group_stride + op.result.OfPlace(row).offset;
    for (int column = left_column; column < std::min(left_column + kSide, op.columns()); ++column) {
      float sum = sums[row - top][column - left_column];
      if (op.bias != 0) sum += At<const float>(op.bias)[group * op.columns() + column];
      StoreElement(op.result_element, op.result.address, start + column, op.relu != 0 ? Max(sum, 0.F) : sum);
    }
  }
}

int SumTasks(const SumOp& op) { return CeilDiv(op.count, kSumRun); }

void SumTask(const SumOp& op, int task) {
  const int first = task * kSumRun;
  const int count = std::min(kSumRun, op.count - first);
  float sums[kSumRun] = {};
  for (int64_t part = 0; part < op.part_count; ++part) {
    const float* terms = At<const float>(op.parts) + part * op.count + first;
    for (int i = 0; i < count; ++i) sums[i] += terms[i];
  }
  for (int i = 0; i < count; ++i) StoreElement(op.element, op.result, first + i, sums[i]);
}

int TransposeTasks(const TransposeOp& op) { return op.batches * CeilDiv(op.rows, kTransposeRows); }

void TransposeTask(const TransposeOp& op, int task) {
  const int bands = CeilDiv(op.rows, kTransposeRows);
  const auto transpose = op.element_bytes == 1   ? TransposeBand<uint8_t>
                         : op.element_bytes == 2 ? TransposeBand<uint16_t>
                                                 : TransposeBand<uint32_t>;
  transpose(op, task / bands, task % bands * kTransposeRows);
}

}  // namespace d4r::cpu
