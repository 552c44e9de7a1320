// ProductOp, SumOp and TransposeOp, cut into tasks that write disjoint bytes.
#pragma once

#include "kernels/ops/product_op.h"

namespace d4r::cpu {

// Of the result. The task itself is in KernelSet.
inline constexpr int kProductTaskRows = 192;
inline constexpr int kProductTaskColumns = 64;
int ProductTasks(const ProductOp& op);

int SumTasks(const SumOp& op);
void SumTask(const SumOp& op, int task);

int TransposeTasks(const TransposeOp& op);
void TransposeTask(const TransposeOp& op, int task);

}  // namespace d4r::cpu
