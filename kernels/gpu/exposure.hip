// ExposureOp: one block, with a thread for each place of the grid.
#include "kernels/ops/temporal_rules.h"
#include "kernels/tile/tile.h"

namespace d4r::gpu {
namespace {

constexpr int kThreads = kExposureGridSide * kExposureGridSide;
static_assert(kThreads == tile::kWaveLanes * tile::kWaveLanes, "one wave sums the waves' sums");

struct WaveSums {
  float value[4][tile::kWaveLanes];
};

D4R_DEVICE float SumOverWave(float value) {
  value += isa::FromLaneXor<1>(value);
  value += isa::FromLaneXor<2>(value);
  value += isa::FromLaneXor<4>(value);
  value += isa::FromLaneXor<8>(value);
  return value + isa::FromLaneXor<16>(value);
}

D4R_DEVICE float SumOverBlock(float value, float (&wave_sums)[tile::kWaveLanes]) {
  value = SumOverWave(value);
  if (tile::Lane() == 0) wave_sums[isa::ThreadIndex() / tile::kWaveLanes] = value;
  isa::BlockBarrier();
  return SumOverWave(wave_sums[tile::Lane()]);
}

}  // namespace

D4R_EXPORT(tile::LaunchInfo, exposure_launch) = {kThreads, isa::kLaunchSharedBytes<WaveSums>, 0, 0,
                                                 tile::kFamily};

D4R_KERNEL(exposure, kThreads, 1)(const ExposureOp op) {
  auto& shared = isa::SharedMemory<WaveSums>();
  isa::AwaitPreviousKernel();
  const float sample = ExposureSample(op, isa::ThreadIndex());
  const float total = SumOverBlock(sample, shared.value[0]);
  const float lit = SumOverBlock(sample > 0 ? 1 : 0, shared.value[1]);
  const float capped = Min(sample, kExposureSampleCap * total / Max(lit, 1.F));
  const float sum = SumOverBlock(capped, shared.value[2]);
  const float squares = SumOverBlock(capped * capped, shared.value[3]);
  if (isa::ThreadIndex() == 0) *At<FrameState>(op.state) = ChooseExposure(op, sum, squares);
}

}  // namespace d4r::gpu
