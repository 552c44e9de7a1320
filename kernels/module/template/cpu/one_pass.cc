// What the library exports. A task is one strip of four tiles.
#include "block.h"
#include "kernels/module/abi.h"

#pragma GCC visibility push(default)
namespace d4r {
extern "C" {

extern const module::Abi d4r_abi = {module::kAbiVersion, sizeof(OnePassOp)};

int d4r_count_tasks(const OnePassOp* op) { return cpu::StripGrid(*op).width * cpu::StripGrid(*op).height; }

void d4r_run_task(const OnePassOp* op, int task, cpu::Row* scratch) {
  static_assert(cpu::kStripScratchRows * sizeof(cpu::Row) <= module::kScratchBytes);
  const int across = cpu::StripGrid(*op).width;
  cpu::HWY_NAMESPACE::OnePassStrip(*op, task % across, task / across, scratch);
}

}  // extern "C"
}  // namespace d4r
#pragma GCC visibility pop
