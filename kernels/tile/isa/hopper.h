// Thin names for the instructions of sm_90a alone: wgmma, stmatrix and bulk copies.
#pragma once

#include "kernels/tile/isa/nvidia.h"

namespace d4r::isa {

D4R_DEVICE uint32_t SharedOffset(const void* pointer) { return __cvta_generic_to_shared(pointer); }

// Keeps the compiler from moving a register's uses across the asynchronous instructions around it.
D4R_DEVICE void Pin(float& value) { asm volatile("" : "+f"(value)::"memory"); }
D4R_DEVICE void Pin(const Half2& value) { asm volatile("" ::"r"(value.bits) : "memory"); }

D4R_DEVICE void WgmmaFence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
D4R_DEVICE void WgmmaCommit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
D4R_DEVICE void WgmmaWait() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }

#define D4R_TILE(i)                                                                         \
  "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3]), "+f"(sums[i][4]), \
      "+f"(sums[i][5]), "+f"(sums[i][6]), "+f"(sums[i][7])
#define D4R_INPUTS \
  "r"(a[0].bits), "r"(a[1].bits), "r"(a[2].bits), "r"(a[3].bits), "l"(descriptor), "n"(kAccumulate ? 1 : 0)

// m64nNk16 with A in registers.
template <int kColumns, bool kAccumulate>
D4R_DEVICE void Wgmma(float (*sums)[8], const Half2 (&a)[4], uint64_t descriptor) {
  if constexpr (kColumns == 16) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7}, "
        "{%8,%9,%10,%11}, %12, %13, 1, 1, 0;"
        : D4R_TILE(0)
        : D4R_INPUTS);
  } else if constexpr (kColumns == 32) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, "
        "{%16,%17,%18,%19}, %20, %21, 1, 1, 0;"
        : D4R_TILE(0), D4R_TILE(1)
        : D4R_INPUTS);
  } else if constexpr (kColumns == 48) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n48k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23}, "
        "{%24,%25,%26,%27}, %28, %29, 1, 1, 0;"
        : D4R_TILE(0), D4R_TILE(1), D4R_TILE(2)
        : D4R_INPUTS);
  } else if constexpr (kColumns == 64) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, "
        "{%32,%33,%34,%35}, %36, %37, 1, 1, 0;"
        : D4R_TILE(0), D4R_TILE(1), D4R_TILE(2), D4R_TILE(3)
        : D4R_INPUTS);
  } else if constexpr (kColumns == 96) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n96k16.f32.f16.f16 "
        "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
        "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47}, "
        "{%48,%49,%50,%51}, %52, %53, 1, 1, 0;"
        : D4R_TILE(0), D4R_TILE(1), D4R_TILE(2), D4R_TILE(3), D4R_TILE(4), D4R_TILE(5)
        : D4R_INPUTS);
  } else {
    static_assert(kColumns == 16, "no instruction of this width is spelled out");
  }
}

#undef D4R_TILE
#undef D4R_INPUTS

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
