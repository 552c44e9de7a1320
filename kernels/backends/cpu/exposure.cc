#include "kernels/backends/cpu/exposure.h"

#include <array>

#include "kernels/ops/temporal_rules.h"

namespace d4r::cpu {

FrameState MeasureExposure(const ExposureOp& op) {
  std::array<float, kExposureGridSide * kExposureGridSide> samples;
  float total = 0;
  int lit = 0;
  for (int place = 0; float& sample : samples) {
    sample = ExposureSample(op, place++);
    total += sample;
    lit += sample > 0 ? 1 : 0;
  }
  const float cap = kExposureSampleCap * total / static_cast<float>(Max(lit, 1));
  float sum = 0;
  float squares = 0;
  for (const float sample : samples) {
    const float capped = Min(sample, cap);
    sum += capped;
    squares += capped * capped;
  }
  return ChooseExposure(op, sum, squares);
}

}  // namespace d4r::cpu
