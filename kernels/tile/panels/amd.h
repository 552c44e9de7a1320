// The RDNA instructions that only products of Panels use. nvidia.h has the contracts.
#pragma once

#include "kernels/tile/isa/amd.h"

namespace d4r::isa {

template <typename T>
D4R_DEVICE T& PanelMemory() {
  return SharedMemory<T>();
}

D4R_DEVICE void Settle(uint32_t& value) { asm("" : "+v"(value)); }

D4R_DEVICE uint32_t PackBf16(float low, float high) {
  return FloatToBf16(low) | uint32_t{FloatToBf16(high)} << 16;
}

// As Wmma, on the bits of bf16 values.
template <int kPairs>
D4R_DEVICE void WmmaBf16(float (&sums)[8], const Half2 (&a)[kPairs], const Half2 (&b)[kPairs]) {
  using Operand = Vector<int16_t, 2 * kPairs>;
  auto result = BitCast<Vector<float, 8>>(sums);
#if defined(__GFX12__)
  result =
      __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(BitCast<Operand>(a), BitCast<Operand>(b), result);
#else
  result = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(BitCast<Operand>(a), BitCast<Operand>(b), result);
#endif
  Pin(result);
  __builtin_memcpy(sums, &result, sizeof sums);
}

}  // namespace d4r::isa
