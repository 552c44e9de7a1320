// Thin names for the instructions of sm_90a alone: wgmma, FP8, stmatrix and bulk copies.
#pragma once

#include <type_traits>

#include "kernels/tile/isa/nvidia.h"

namespace d4r::isa {

D4R_DEVICE uint32_t SharedOffset(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Keeps the compiler from moving a register's uses across the asynchronous instructions around it.
D4R_DEVICE void Pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
D4R_DEVICE void Pin(Half2& value) { asm volatile("" : "+r"(value.bits)::"memory"); }
D4R_DEVICE void Pin(const Half2& value) { asm volatile("" ::"r"(value.bits) : "memory"); }

D4R_DEVICE void Pin(const uint32_t& value) { asm volatile("" ::"r"(value) : "memory"); }

D4R_DEVICE void WgmmaFence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
D4R_DEVICE void WgmmaCommit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
D4R_DEVICE void WgmmaWait() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

#define D4R_TILE(i)                                                                         \
  "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3]), "+f"(sums[i][4]), \
      "+f"(sums[i][5]), "+f"(sums[i][6]), "+f"(sums[i][7])
#define D4R_INPUTS                                                                          \
  "r"(BitCast<uint32_t>(a[0])), "r"(BitCast<uint32_t>(a[1])), "r"(BitCast<uint32_t>(a[2])), \
      "r"(BitCast<uint32_t>(a[3])), "l"(descriptor), "n"(kAccumulate ? 1 : 0)
#define D4R_WGMMA(columns, operands, ...)                                                              \
  if constexpr (kColumns == columns && std::is_same_v<Word, Half2>) {                                  \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k16.f32.f16.f16 " operands ", 1, 1, 0;" \
                 : __VA_ARGS__                                                                         \
                 : D4R_INPUTS);                                                                        \
  } else if constexpr (kColumns == columns) {                                                          \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns "k32.f32.e4m3.e4m3 " operands ", 1, 1;"  \
                 : __VA_ARGS__                                                                         \
                 : D4R_INPUTS);                                                                        \
  }

// With A in registers: m64nNk16 on pairs of halves, or m64nNk32 on words of FP8.
template <int kColumns, bool kAccumulate, typename Word>
D4R_DEVICE void Wgmma(float (*sums)[8], const Word (&a)[4], uint64_t descriptor) {
  static_assert(kColumns <= 64 || kColumns == 96, "no instruction of this width is spelled out");
  D4R_WGMMA(16,
            "{%0,%1,%2,%3,%4,%5,%6,%7}, "
            "{%8,%9,%10,%11}, %12, %13",
            D4R_TILE(0))
  D4R_WGMMA(32,
            "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, "
            "{%16,%17,%18,%19}, %20, %21",
            D4R_TILE(0), D4R_TILE(1))
  D4R_WGMMA(48,
            "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
            "%16,%17,%18,%19,%20,%21,%22,%23}, "
            "{%24,%25,%26,%27}, %28, %29",
            D4R_TILE(0), D4R_TILE(1), D4R_TILE(2))
  D4R_WGMMA(64,
            "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
            "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, "
            "{%32,%33,%34,%35}, %36, %37",
            D4R_TILE(0), D4R_TILE(1), D4R_TILE(2), D4R_TILE(3))
  D4R_WGMMA(96,
            "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
            "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
            "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47}, "
            "{%48,%49,%50,%51}, %52, %53",
            D4R_TILE(0), D4R_TILE(1), D4R_TILE(2), D4R_TILE(3), D4R_TILE(4), D4R_TILE(5))
}

// m64n32k16 with sums in halves.
template <bool kAccumulate>
D4R_DEVICE void WgmmaInHalves(Half2 (&sums)[2][4], const Half2 (&a)[4], uint64_t descriptor) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n32k16.f16.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, "
      "{%8,%9,%10,%11}, %12, %13, 1, 1, 0;"
      : "+r"(sums[0][0].bits), "+r"(sums[0][1].bits), "+r"(sums[0][2].bits), "+r"(sums[0][3].bits),
        "+r"(sums[1][0].bits), "+r"(sums[1][1].bits), "+r"(sums[1][2].bits), "+r"(sums[1][3].bits)
      : D4R_INPUTS);
}

#undef D4R_TILE
#undef D4R_INPUTS
#undef D4R_WGMMA

// Four FP8 codes, the first in the lowest byte, as RoundToFp8 rounds.
D4R_DEVICE uint32_t PackFp8(float a, float b, float c, float d) {
  uint32_t word;
  asm("{.reg .b16 low, high; cvt.rn.satfinite.e4m3x2.f32 low, %2, %1;"
      "cvt.rn.satfinite.e4m3x2.f32 high, %4, %3; mov.b32 %0, {low, high};}"
      : "=r"(word)
      : "f"(a), "f"(b), "f"(c), "f"(d));
  return word;
}

D4R_DEVICE uint32_t PackFp8(Half2 first, Half2 second) {
  uint32_t word;
  asm("{.reg .b16 low, high; cvt.rn.satfinite.e4m3x2.f16x2 low, %1;"
      "cvt.rn.satfinite.e4m3x2.f16x2 high, %2; mov.b32 %0, {low, high};}"
      : "=r"(word)
      : "r"(first.bits), "r"(second.bits));
  return word;
}

template <bool kHigh>
D4R_DEVICE Half2 UnpackFp8(uint32_t word) {
  Half2 pair;
  if constexpr (kHigh) {
    asm("{.reg .b16 low, high; mov.b32 {low, high}, %1; cvt.rn.f16x2.e4m3x2 %0, high;}"
        : "=r"(pair.bits)
        : "r"(word));
  } else {
    asm("{.reg .b16 low, high; mov.b32 {low, high}, %1; cvt.rn.f16x2.e4m3x2 %0, low;}"
        : "=r"(pair.bits)
        : "r"(word));
  }
  return pair;
}

// Stores four 8x8 blocks; lane l names row l % 8 of block l / 8.
template <bool kTranspose>
D4R_DEVICE void StoreBlocks(void* row, const Half2 (&blocks)[4]) {
#define D4R_STMATRIX(modifier)                                                                    \
  asm volatile("stmatrix.sync.aligned.m8n8.x4" modifier                                           \
               ".shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(SharedOffset(row)),                       \
               "r"(blocks[0].bits), "r"(blocks[1].bits), "r"(blocks[2].bits), "r"(blocks[3].bits) \
               : "memory")
  if constexpr (kTranspose) {
    D4R_STMATRIX(".trans");
  } else {
    D4R_STMATRIX("");
  }
#undef D4R_STMATRIX
}

// The cache does the addition, so the wave waits for no load.
D4R_DEVICE void AddInMemory(Half2 (&target)[4], const Half2 (&values)[4]) {
  asm volatile("red.global.add.noftz.v4.f16x2 [%0], {%1,%2,%3,%4};" ::"l"(__cvta_generic_to_global(target)),
               "r"(values[0].bits), "r"(values[1].bits), "r"(values[2].bits), "r"(values[3].bits)
               : "memory");
}

// Orders this thread's earlier writes to shared memory before reads by wgmma and the copy engine.
D4R_DEVICE void AsyncProxyFence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

D4R_DEVICE void InitArrival(uint64_t& arrival) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(SharedOffset(&arrival)) : "memory");
}

// Ends the arrival's current phase once the bytes are in shared memory.
D4R_DEVICE void BulkCopy(void* to, DeviceAddress from, uint32_t bytes, uint64_t& arrival) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%3], %2;\n"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
          SharedOffset(to)),
      "l"(from), "r"(bytes), "r"(SharedOffset(&arrival))
      : "memory");
}

D4R_DEVICE void AwaitArrival(uint64_t& arrival, int phase) {
  asm volatile(
      "{.reg .pred done;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra again;}" ::"r"(SharedOffset(&arrival)),
      "r"(phase & 1)
      : "memory");
}

}  // namespace d4r::isa
