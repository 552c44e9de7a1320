#include "kernels/backends/cpu/matrix_tasks.h"

#include <algorithm>

namespace d4r::cpu {
namespace {

constexpr int kSumRun = 1024;
constexpr int kTransposeRows = 32;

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
  return CeilDiv(op.rows(), kProductTaskRows) * CeilDiv(op.columns(), kProductTaskColumns) * op.parts *
         op.groups;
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
