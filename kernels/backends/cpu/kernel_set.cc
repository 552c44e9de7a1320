#include "kernels/backends/cpu/kernel_set.h"

// foreach_target.h includes this file again for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/backends/cpu/kernel_set.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "kernels/backends/cpu/back-inl.h"
#include "kernels/backends/cpu/cnn-inl.h"
#include "kernels/backends/cpu/denoise-inl.h"
#include "kernels/backends/cpu/fp8_block-inl.h"
#include "kernels/backends/cpu/front-inl.h"
#include "kernels/backends/cpu/gathered_product-inl.h"
#include "kernels/backends/cpu/ingest-inl.h"
#include "kernels/backends/cpu/one_pass-inl.h"
#include "kernels/backends/cpu/swin-inl.h"

namespace d4r::cpu::HWY_NAMESPACE {
constexpr KernelSet kKernels = {HWY_TARGET,       IngestRow,          AlphaRow,   GatheredProductTask,
                                FrontBatch,       BackBatch,          SwinWindow, Fp8Square,
                                Fp8ProbeBatch,    GuidesRow,          EmbedBatch, LevelRow<AccumulateOp>,
                                LevelRow<PoolOp>, LevelRow<FilterOp>, StemBatch,  MaxPoolRow,
                                UpBatch,          OnePassStrip};
}  // namespace d4r::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace d4r::cpu {

// Not HWY_DYNAMIC_DISPATCH, whose choice holds for the whole process: here each device has its own.
std::vector<const KernelSet*> SupportedKernelSets() {
  const KernelSet* const baseline = &HWY_STATIC_DISPATCH(kKernels);
  const KernelSet* const wider[] = {HWY_CHOOSE_AVX3(kKernels), HWY_CHOOSE_AVX2(kKernels)};
  std::vector<const KernelSet*> supported;
  for (const KernelSet* kernels : wider) {
    if (kernels == nullptr || kernels == baseline) continue;
    if ((hwy::SupportedTargets() & kernels->target) != 0) supported.push_back(kernels);
  }
  supported.push_back(baseline);
  return supported;
}

const char* TargetName(const KernelSet& kernels) { return hwy::TargetName(kernels.target); }

}  // namespace d4r::cpu
#endif
