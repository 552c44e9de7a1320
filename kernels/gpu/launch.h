// What every GPU back end needs to run an op: which kernel, with what argument and on how many blocks.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "kernels/ops/network.h"
#include "kernels/ops/op.h"
#include "kernels/tile/packing.h"

namespace d4r::gpu {

// Names a kernel and its code object. It is a fixed array because launches must not allocate.
class KernelName {
 public:
  explicit KernelName(std::string_view name);
  explicit KernelName(const SwinShape& shape);
  explicit KernelName(const Fp8Shape& shape);
  explicit KernelName(const UpShape& shape);

  const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 48> text_ = {};
};

struct Launch {
  KernelName kernel;
  const void* argument;  // inside the op
  int items;
  // May start before the previous kernel has ended. A frame's first kernel may not: the kernels after it read
  // the game's images without waiting.
  bool overlaps;
  const char* refusal = nullptr;  // why it must not be launched
};

Launch PlanLaunch(const Op& op);
KernelName KernelFor(const Network& network);

// `resident_blocks`: how many of this kernel's blocks the chip holds at once.
int CountBlocks(const tile::LaunchInfo& info, int items, int resident_blocks);

}  // namespace d4r::gpu
