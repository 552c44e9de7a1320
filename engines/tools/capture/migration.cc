#include "engines/tools/capture/migration.h"

#include <algorithm>
#include <cstddef>

namespace d4r::capture {
namespace {

constexpr size_t kOldStateBytes = offsetof(FrameState, peak);

void GrowState(const Operand& state, Launch& launch) {
  launch.recorded_state_bytes = kOldStateBytes;
  for (Allocation& allocation : launch.memory) {
    const size_t size = allocation.before.size();
    if (!allocation.Holds(state.address) || state.address - allocation.base + kOldStateBytes != size)
      continue;
    allocation.before.resize(size - kOldStateBytes + sizeof(FrameState));
    if (!allocation.after.empty()) allocation.after.resize(allocation.before.size());
  }
}

// With flat depth a quad takes the motion of its nearest sample. The plane is as large as that of the
// vectors, so a file cannot ask for more memory than it holds.
void AddFlatSamples(const Operand& vectors, AlphaOp& alpha, Launch& launch) {
  if (launch.IndexOf(vectors) == launch.memory.size()) return;
  uint64_t end = 0;
  for (const Allocation& allocation : launch.memory)
    end = std::max(end, allocation.base + allocation.before.size());
  alpha.samples = (end | 0xff) + 1;
  launch.memory.push_back({alpha.samples, Bytes(vectors.bytes())});
}

}  // namespace

void MigrateArguments(Dump& dump) {
  const auto grow = [&](std::string_view kernel, size_t from, size_t to) {
    if (dump.kernel == kernel && dump.arguments.size() == from) dump.arguments.resize(to);
  };
  grow("exposure", offsetof(ExposureOp, depth), sizeof(ExposureOp));
  grow("alpha", offsetof(AlphaOp, samples), sizeof(AlphaOp));
}

void MigrateMemory(Launch& launch) {
  auto* alpha = std::get_if<AlphaOp>(&launch.op.kind);
  for (const Operand& operand : UsedOperandsOf(launch.op)) {
    if (operand.name == "state") GrowState(operand, launch);
    if (operand.name == "vectors" && alpha != nullptr) AddFlatSamples(operand, *alpha, launch);
  }
}

}  // namespace d4r::capture
