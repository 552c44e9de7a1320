// SumOp. A block takes a short run of the result, and each slice of its threads some of the parts.
#include "kernels/gpu/tensor_items.h"
#include "kernels/tile/tile.h"

namespace d4r::gpu {
namespace {

template <int kWidth>
struct alignas(4 * kWidth) Floats {
  float value[kWidth];
};

struct SliceSums {
  float value[4 * kSumThreads];
};

template <int kWidth>
D4R_DEVICE Floats<kWidth> SumSlice(const SumOp& op, uint32_t index, int slice, int slices) {
  Floats<kWidth> sum = {};
  D4R_NO_UNROLL for (int first = slice; first < op.part_count; first += slices * kSumLoadsInFlight) {
    Floats<kWidth> terms[kSumLoadsInFlight] = {};
    D4R_UNROLL for (int i = 0; i < kSumLoadsInFlight; ++i) {
      const int part = first + i * slices;
      const uint64_t start = uint64_t{static_cast<uint32_t>(part)} * static_cast<uint32_t>(op.count);
      if (part < op.part_count) terms[i] = *At<const Floats<kWidth>>(op.parts + 4 * (start + index));
    }
    D4R_UNROLL for (const Floats<kWidth>& term : terms) {
      D4R_UNROLL for (int e = 0; e < kWidth; ++e) sum.value[e] += term.value[e];
    }
  }
  return sum;
}

template <int kWidth>
D4R_DEVICE void SumRun(const SumOp& op, SliceSums& shared) {
  const int slices = SumSlices(op);
  const int across = kSumThreads / slices;
  const int run = across * kWidth;
  const int first = isa::BlockIndex() * run;
  const int length = Min(run, op.count - first);
  const int place = isa::ThreadIndex() % across * kWidth;
  if (place < length) {
    const Floats<kWidth> sum = SumSlice<kWidth>(op, first + place, isa::ThreadIndex() / across, slices);
    D4R_UNROLL for (int e = 0; e < kWidth; ++e) shared.value[isa::ThreadIndex() * kWidth + e] = sum.value[e];
  }
  isa::BlockBarrier();
  D4R_NO_UNROLL for (int i = isa::ThreadIndex(); i < length; i += kSumThreads) {
    float sum = 0;
    for (int slice = 0; slice < slices; ++slice) sum += shared.value[slice * run + i];
    StoreElement(op.element, op.result, first + i, sum);
  }
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, sum_launch) = {kSumThreads, isa::kLaunchSharedBytes<SliceSums>, 0, 0,
                                            tile::kFamily};

D4R_KERNEL(sum, kSumThreads, 4)(const SumOp op) {
  auto& shared = isa::SharedMemory<SliceSums>();
  isa::AwaitPreviousKernel();
  SumWidth(op) == 4 ? SumRun<4>(op, shared) : SumRun<1>(op, shared);
}

}  // namespace d4r::gpu
