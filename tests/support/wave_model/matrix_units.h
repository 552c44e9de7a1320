// The matrix instructions. They follow the vendors' documented lane layouts, written out here without
// kernels/tile/packing.h, so a kernel that disagrees with them fails. All lanes of a wave call one together.
// Part of isa.h.
#pragma once

#include "tests/support/wave_model/arithmetic.h"

namespace d4r::isa {

// RDNA3's, then RDNA4's.
void Wmma(float (&sums)[8], const Half2 (&a)[8], const Half2 (&b)[8]);
void Wmma(float (&sums)[8], const Half2 (&a)[4], const Half2 (&b)[4]);
void WmmaFp8(float (&sums)[8], const uint32_t (&a)[2], const uint32_t (&b)[2]);

void MmaSync(float* sums, const Half2 (&a)[4], Half2 b0, Half2 b1);

// For halves, then for FP8 codes.
void WgmmaOfWidth(int columns, bool accumulate, float (*sums)[8], const Half2 (&a)[4], uint64_t descriptor);
void WgmmaOfWidth(int columns, bool accumulate, float (*sums)[8], const uint32_t (&a)[4],
                  uint64_t descriptor);

}  // namespace d4r::isa
