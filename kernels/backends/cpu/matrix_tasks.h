// ProductOp, SumOp and TransposeOp, cut into tasks that write disjoint bytes.
#pragma once

#include "kernels/ops/product_op.h"

namespace d4r::cpu {

int ProductTasks(const ProductOp& op);
void ProductTask(const ProductOp& op, int task);

int SumTasks(const SumOp& op);
void SumTask(const SumOp& op, int task);

int TransposeTasks(const TransposeOp& op);
void TransposeTask(const TransposeOp& op, int task);

}  // namespace d4r::cpu
