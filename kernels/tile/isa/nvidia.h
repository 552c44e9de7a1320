// Thin names for NVIDIA instructions. isa/amd.h, and the tests' wave model, define the same common set.
#pragma once

#include "kernels/base/scalar.h"

#define D4R_DEVICE __device__ __forceinline__
#define D4R_KERNEL(name, threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks) name
#define D4R_EXPORT(type, name) extern "C" __device__ const type name
#define D4R_UNROLL _Pragma("unroll")
#define D4R_NO_UNROLL _Pragma("unroll 1")

namespace d4r::isa {

template <typename T>
inline constexpr uint32_t kLaunchSharedBytes = sizeof(T);

// The block's shared memory. One call a kernel.
template <typename T>
D4R_DEVICE T& SharedMemory() {
  extern __shared__ __align__(128) uint8_t shared_bytes[];
  return *reinterpret_cast<T*>(shared_bytes);
}

D4R_DEVICE int ThreadIndex() { return threadIdx.x; }
D4R_DEVICE int BlockIndex() { return blockIdx.x; }
D4R_DEVICE int BlockCount() { return gridDim.x; }
// Tells the compiler that every lane holds the same value.
D4R_DEVICE int Uniform(int value) { return __shfl_sync(~0U, value, 0); }

template <int kMask>
D4R_DEVICE float FromLaneXor(float value) {
  return __shfl_xor_sync(~0U, value, kMask);
}

// The whole wave calls this together.
D4R_DEVICE bool InAllLanes(bool holds) { return __all_sync(~0U, holds); }

// The kernel's argument. Where its fields are held in registers, those read through the result are loaded
// from here on, not at the start.
template <typename T>
D4R_DEVICE const T& ReadAgain(const T& argument) {
  return argument;
}

// a b + c, where neither factor is negative or has more than 24 bits.
D4R_DEVICE uint32_t ShortMulAdd(uint32_t a, uint32_t b, uint32_t c) { return a * b + c; }

// Whether one instruction loads 16 bytes from an address that is only a multiple of 8.
inline constexpr bool kWideLoadsAtAnyTexel = false;

// Element `index`, not negative, of a plane of less than 4 GB.
template <typename T, typename Index>
D4R_DEVICE T* InPlane(DeviceAddress plane, Index index) {
  return At<T>(plane) + index;
}

D4R_DEVICE void WaveBarrier() { __syncwarp(); }
D4R_DEVICE void BlockBarrier() { __syncthreads(); }
D4R_DEVICE void GroupBarrier(int group) { asm volatile("bar.sync %0, 128;" ::"r"(group + 1) : "memory"); }

// A kernel may start while the one before it ends. Before this call it may read only weights and the game's
// images.
D4R_DEVICE void AwaitPreviousKernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

// For about that long, and only for speed.
D4R_DEVICE void Sleep(uint32_t nanoseconds) { __nanosleep(nanoseconds); }

D4R_DEVICE float Exp2(float x) { return exp2f(x); }
D4R_DEVICE float Log2(float x) { return __log2f(x); }
D4R_DEVICE float Rsqrt(float x) { return rsqrtf(x); }
D4R_DEVICE float Reciprocal(float x) { return __fdividef(1, x); }

struct Half2 {
  uint32_t bits;
};

// Leaves the value as it is, but the compiler no longer knows that.
D4R_DEVICE void Conceal(Half2& pair) { asm volatile("prmt.b32 %0, %0, %0, 0x3210;" : "+r"(pair.bits)); }

D4R_DEVICE Half2 Pack(float low, float high) {
  Half2 pair;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair.bits) : "f"(low), "f"(high));
  return pair;
}

// For values that are not negative. Infinity becomes the largest half.
D4R_DEVICE Half2 PackSaturating(float low, float high) {
  Half2 pair;
  asm("cvt.rn.satfinite.f16x2.f32 %0, %2, %1;" : "=r"(pair.bits) : "f"(low), "f"(high));
  return pair;
}

// For values of either sign.
D4R_DEVICE Half2 PackFinite(float low, float high) { return PackSaturating(low, high); }

D4R_DEVICE float Low(Half2 pair) {
  float value;
  asm("{.reg .f16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, low;}" : "=f"(value) : "r"(pair.bits));
  return value;
}

D4R_DEVICE float High(Half2 pair) {
  float value;
  asm("{.reg .f16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, high;}" : "=f"(value) : "r"(pair.bits));
  return value;
}

#define D4R_HALF2_BINARY(function, instruction)                                     \
  D4R_DEVICE Half2 function(Half2 a, Half2 b) {                                     \
    Half2 result;                                                                   \
    asm(instruction " %0, %1, %2;" : "=r"(result.bits) : "r"(a.bits), "r"(b.bits)); \
    return result;                                                                  \
  }
D4R_HALF2_BINARY(operator+, "add.f16x2")
D4R_HALF2_BINARY(operator-, "sub.f16x2")
D4R_HALF2_BINARY(operator*, "mul.f16x2")
D4R_HALF2_BINARY(Min, "min.f16x2")
D4R_HALF2_BINARY(Max, "max.f16x2")
#undef D4R_HALF2_BINARY

// Between -limit and limit, even if `a` is not a number.
D4R_DEVICE Half2 Bound(Half2 a, float limit) {
#if __CUDA_ARCH__ >= 860
  asm("min.xorsign.abs.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(Pack(limit, limit).bits));
  return a;
#else
  return Min(Max(a, Pack(-limit, -limit)), Pack(limit, limit));
#endif
}

D4R_DEVICE Half2 Abs(Half2 a) {
  asm("abs.f16x2 %0, %0;" : "+r"(a.bits));
  return a;
}

D4R_DEVICE Half2 Fma(Half2 a, Half2 b, Half2 c) {
  asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c.bits) : "r"(a.bits), "r"(b.bits));
  return c;
}

D4R_DEVICE Half2 ReluOfSum(Half2 a, Half2 b) {
  asm("fma.rn.relu.f16x2 %0, %1, %2, %0;" : "+r"(b.bits) : "r"(a.bits), "r"(0x3c003c00));
  return b;
}

// Loads four 8x8 blocks from shared memory; lane l names row l % 8 of block l / 8.
D4R_DEVICE void LoadBlocks(const void* row, Half2 (&blocks)[4]) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(blocks[0].bits), "=r"(blocks[1].bits), "=r"(blocks[2].bits), "=r"(blocks[3].bits)
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(row)))
               : "memory");
}

// m16n8k16: `sums` is 4 floats.
D4R_DEVICE void MmaSync(float* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0].bits), "r"(a[1].bits), "r"(a[2].bits), "r"(a[3].bits), "r"(b0.bits), "r"(b1.bits));
}

// The same with 4 halves.
D4R_DEVICE void MmaSync(Half2* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
      : "+r"(sums[0].bits), "+r"(sums[1].bits)
      : "r"(a[0].bits), "r"(a[1].bits), "r"(a[2].bits), "r"(a[3].bits), "r"(b0.bits), "r"(b1.bits));
}

}  // namespace d4r::isa
