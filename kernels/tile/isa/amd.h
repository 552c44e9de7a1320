// Thin names for RDNA3 and RDNA4 instructions (wave32), with no ROCm header. isa/nvidia.h has the contracts.
#pragma once

#include "kernels/base/fp8.h"

#define D4R_DEVICE __attribute__((device, always_inline)) inline
#define D4R_KERNEL(name, threads, blocks) \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(threads, threads))) void name
#define D4R_EXPORT(type, name) extern "C" __attribute__((device, used)) const type name
#define D4R_UNROLL _Pragma("unroll")
#define D4R_NO_UNROLL _Pragma("unroll 1")

namespace d4r::isa {

// Static, so that the compiler checks the size and knows the occupancy.
template <typename T>
inline constexpr uint32_t kLaunchSharedBytes = 0;

template <typename T>
D4R_DEVICE T& SharedMemory() {
  __attribute__((shared)) T memory;
  return memory;
}

D4R_DEVICE int ThreadIndex() { return __builtin_amdgcn_workitem_id_x(); }
D4R_DEVICE int BlockIndex() { return __builtin_amdgcn_workgroup_id_x(); }
D4R_DEVICE int BlockCount() { return __builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x(); }
D4R_DEVICE int Uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

template <int kMask>
D4R_DEVICE float FromLaneXor(float value) {
  const auto bits = BitCast<int>(value);
  if constexpr (kMask == 16) {
    return BitCast<float>(__builtin_amdgcn_permlanex16(bits, bits, 0x76543210U, 0xfedcba98U, false, false));
  } else {
    return BitCast<float>(__builtin_amdgcn_ds_swizzle(bits, kMask << 10 | 0x1f));
  }
}

// The value of the lane in the same place of half-wave kHalf. It takes the crossbar of shared memory, which
// leaves the vector unit free.
template <int kHalf>
D4R_DEVICE int FromHalfWave(int bits) {
  return __builtin_amdgcn_ds_swizzle(bits, 16 * kHalf << 5 | 0xf);
}

D4R_DEVICE int FromLane(int bits, int lane) { return __builtin_amdgcn_ds_bpermute(4 * lane, bits); }

D4R_DEVICE bool InAllLanes(bool holds) { return __builtin_amdgcn_ballot_w32(!holds) == 0; }

template <typename T>
D4R_DEVICE const T& ReadAgain(const T& /*argument*/) {
  auto segment = __builtin_amdgcn_kernarg_segment_ptr();
  asm volatile("" : "+s"(segment));
  return *(const T*)segment;
}

// Spelled out, because the compiler's own choice takes four times as long.
D4R_DEVICE uint32_t ShortMulAdd(uint32_t a, uint32_t b, uint32_t c) {
  asm("v_mad_u32_u24 %0, %1, %2, %3" : "=v"(c) : "v"(a), "v"(b), "v"(c));
  return c;
}

inline constexpr bool kWideLoadsAtAnyTexel = true;

// The compiler moves no instruction across this.
D4R_DEVICE void KeepOrder() { __builtin_amdgcn_sched_barrier(0); }

// With an offset of 32 bits, an address takes one vector instruction instead of three.
template <typename T, typename Index>
D4R_DEVICE T* InPlane(DeviceAddress plane, Index index) {
  return reinterpret_cast<T*>(At<char>(plane) + static_cast<uint32_t>(index) * uint32_t{sizeof(T)});
}

// The T at `base` + `offset` + `lane_offset`, in any memory. All lanes have the same `base` and `offset`.
template <typename T>
D4R_DEVICE T LoadAt(const void* base, int offset, uint32_t lane_offset) {
#if defined(__GFX11__)
  // An instruction's own offset ends at 4 KB. Left alone, the compiler adds the rest in vector registers.
  if (!__builtin_amdgcn_is_shared(base)) {
    auto page = reinterpret_cast<DeviceAddress>(base) + offset / 4096 * 4096;
    asm("" : "+s"(page), "+v"(lane_offset));
    return *reinterpret_cast<const T*>(At<const char>(page) + lane_offset + offset % 4096);
  }
#endif
  return *reinterpret_cast<const T*>(static_cast<const char*>(base) + lane_offset + offset);
}

D4R_DEVICE void WaveBarrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

D4R_DEVICE void BlockBarrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

// There are no named barriers, so a block is one group.
D4R_DEVICE void GroupBarrier(int /*group*/) { BlockBarrier(); }
D4R_DEVICE void AwaitPreviousKernel() {}

D4R_DEVICE void Sleep(uint32_t /*nanoseconds*/) {}

D4R_DEVICE float Exp2(float x) { return __builtin_amdgcn_exp2f(x); }
D4R_DEVICE float Log2(float x) { return __builtin_amdgcn_logf(x); }
D4R_DEVICE float Rsqrt(float x) { return __builtin_amdgcn_rsqf(x); }
D4R_DEVICE float Reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

template <typename T, int kSize>
using Vector = T __attribute__((ext_vector_type(kSize)));

struct Half2 {
  Vector<_Float16, 2> pair;
};

D4R_DEVICE Half2 Pack(float low, float high) {
  return {{static_cast<_Float16>(low), static_cast<_Float16>(high)}};
}
// One instruction, where Pack takes up to three.
D4R_DEVICE Half2 PackTowardZero(float low, float high) {
  return BitCast<Half2>(__builtin_amdgcn_cvt_pkrtz(low, high));
}
D4R_DEVICE void Conceal(Half2& a) { asm volatile("" : "+v"(a.pair)); }
D4R_DEVICE float Low(Half2 a) { return a.pair.x; }
D4R_DEVICE float High(Half2 a) { return a.pair.y; }
// High, for a float that must lie in a register.
D4R_DEVICE float HighAlone(Half2 a) {
#if defined(__GFX12__)
  // The compiler would shift, then convert. With constants that it cannot see, this is one v_fma_mix.
  float one = 1;
  float zero = -0.F;
  asm("" : "+s"(one), "+s"(zero));
  return __builtin_fmaf(High(a), one, zero);
#else
  return High(a);
#endif
}
D4R_DEVICE Half2 operator+(Half2 a, Half2 b) { return {a.pair + b.pair}; }
D4R_DEVICE Half2 operator-(Half2 a, Half2 b) { return {a.pair - b.pair}; }
D4R_DEVICE Half2 operator*(Half2 a, Half2 b) { return {a.pair * b.pair}; }
// Spelled out, because the builtins first spend an instruction on each loaded operand to quiet its NaNs.
D4R_DEVICE Half2 Min(Half2 a, Half2 b) {
  asm("v_pk_min_f16 %0, %1, %2" : "=v"(a.pair) : "v"(a.pair), "v"(b.pair));
  return a;
}
D4R_DEVICE Half2 Max(Half2 a, Half2 b) {
  asm("v_pk_max_f16 %0, %1, %2" : "=v"(a.pair) : "v"(a.pair), "v"(b.pair));
  return a;
}
D4R_DEVICE Half2 Bound(Half2 a, float limit) { return Min(Max(a, Pack(-limit, -limit)), Pack(limit, limit)); }
D4R_DEVICE Half2 Abs(Half2 a) { return {__builtin_elementwise_abs(a.pair)}; }
D4R_DEVICE Half2 Fma(Half2 a, Half2 b, Half2 c) {
  return {__builtin_elementwise_fma(a.pair, b.pair, c.pair)};
}
D4R_DEVICE Half2 ReluOfSum(Half2 a, Half2 b) {
  return {__builtin_elementwise_maxnum(a.pair + b.pair, Half2{}.pair)};
}

D4R_DEVICE Half2 PackSaturating(float low, float high) {
  return Min(PackTowardZero(low, high), Pack(kLargestHalf, kLargestHalf));
}

D4R_DEVICE Half2 PackFinite(float low, float high) {
  return Max(Min(Pack(low, high), Pack(kLargestHalf, kLargestHalf)), Pack(-kLargestHalf, -kLargestHalf));
}

// Holds a WMMA's result where it is written. Otherwise the compiler moves products and the loads of their
// operands into a branch that uses the result, where masked lanes supply nothing.
template <typename T>
D4R_DEVICE void Pin(T result) {
  asm volatile("" ::"v"(result));
}

// sums += a b, 16x16x16. An operand is 4 pairs on RDNA4 and 8 on RDNA3.
template <int kPairs>
D4R_DEVICE void Wmma(float (&sums)[8], const Half2 (&a)[kPairs], const Half2 (&b)[kPairs]) {
  using Operand = Vector<_Float16, 2 * kPairs>;
  auto result = BitCast<Vector<float, 8>>(sums);
#if defined(__GFX12__)
  result = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(BitCast<Operand>(a), BitCast<Operand>(b), result);
#else
  result = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(BitCast<Operand>(a), BitCast<Operand>(b), result);
#endif
  Pin(result);
  __builtin_memcpy(sums, &result, sizeof sums);
}

#if defined(__GFX12__)
// An operand is 8 FP8 codes.
D4R_DEVICE void WmmaFp8(float (&sums)[8], const uint32_t (&a)[2], const uint32_t (&b)[2]) {
  const auto result = __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(
      BitCast<Vector<int, 2>>(a), BitCast<Vector<int, 2>>(b), BitCast<Vector<float, 8>>(sums));
  Pin(result);
  __builtin_memcpy(sums, &result, sizeof sums);
}

// The conversion does not saturate by itself.
D4R_DEVICE uint32_t PackBoundedFp8(float a, float b, float c, float d) {
  // Each conversion keeps the other half of a register: `a`'s is at hand, where zero would need a move.
  const int low = __builtin_amdgcn_cvt_pk_fp8_f32(a, b, BitCast<int>(a), false);
  const int word = __builtin_amdgcn_cvt_pk_fp8_f32(c, d, low, true);
  Pin(word);  // moved to a later use, it would hold four registers until then
  return word;
}

D4R_DEVICE uint32_t PackFp8(float a, float b, float c, float d) {
  // Unlike Min and Max, these keep NaN.
  const auto bound = [](float value) {
    return __builtin_elementwise_maximum(__builtin_elementwise_minimum(value, kLargestFp8), -kLargestFp8);
  };
  return PackBoundedFp8(bound(a), bound(b), bound(c), bound(d));
}

D4R_DEVICE uint32_t PackFp8(Half2 first, Half2 second) {
  first = Max(Min(first, Pack(kLargestFp8, kLargestFp8)), Pack(-kLargestFp8, -kLargestFp8));
  second = Max(Min(second, Pack(kLargestFp8, kLargestFp8)), Pack(-kLargestFp8, -kLargestFp8));
  return PackBoundedFp8(Low(first), HighAlone(first), Low(second), HighAlone(second));
}

template <bool kHigh>
D4R_DEVICE Half2 UnpackFp8(uint32_t word) {
  const auto floats = __builtin_amdgcn_cvt_pk_f32_fp8(word, kHigh);
  return PackTowardZero(floats[0], floats[1]);
}
#endif

}  // namespace d4r::isa
