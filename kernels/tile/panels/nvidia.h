// The NVIDIA instructions that only products of Panels use.
#pragma once

#include "kernels/ops/product_op.h"
#include "kernels/tile/types.h"

namespace d4r::isa {

// SharedMemory, aligned to the period of wgmma's swizzle.
template <typename T>
D4R_DEVICE T& PanelMemory() {
  extern __shared__ __align__(1024) uint8_t panel_bytes[];
  return *reinterpret_cast<T*>(panel_bytes);
}

// Keeps the compiler from working the value out again, inside a loop.
D4R_DEVICE void Settle(uint32_t& value) { asm("" : "+r"(value)); }

D4R_DEVICE uint32_t PackBf16(float low, float high) {
  uint32_t pair;
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
}

// As MmaSync, on the bits of bf16 values.
D4R_DEVICE void MmaSyncBf16(float* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(a[0].bits), "r"(a[1].bits), "r"(a[2].bits), "r"(a[3].bits), "r"(b0.bits), "r"(b1.bits));
}

#if defined(D4R_TILE_WGMMA)

// Starts to copy 16 bytes into shared memory; unless `present`, zeros, and `from` is not read. `kReread`
// keeps them in the first-level cache too.
template <bool kReread>
D4R_DEVICE void CopyPiece(void* to, DeviceAddress from, bool present) {
#define D4R_COPY(level)                                                           \
  asm volatile("{.reg .pred absent; setp.eq.u32 absent, %2, 0; cp.async." level   \
               ".shared.global [%0], [%1], 16, absent;}" ::"r"(SharedOffset(to)), \
               "l"(from), "r"(present ? 1 : 0))
  if constexpr (kReread) {
    D4R_COPY("ca");
  } else {
    D4R_COPY("cg");
  }
#undef D4R_COPY
}

// Ends a batch of this thread's copies.
D4R_DEVICE void CommitCopies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

template <int kUnfinishedBatches>
D4R_DEVICE void AwaitCopies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kUnfinishedBatches) : "memory");
}

template <int kUnfinishedBatches>
D4R_DEVICE void WgmmaWaitFor() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kUnfinishedBatches) : "memory");
}

#define D4R_TILE(i)                                                                         \
  "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3]), "+f"(sums[i][4]), \
      "+f"(sums[i][5]), "+f"(sums[i][6]), "+f"(sums[i][7])
#define D4R_SQUARE(i) D4R_TILE(i), D4R_TILE(i + 1), D4R_TILE(i + 2), D4R_TILE(i + 3)
#define D4R_SUMS_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define D4R_SUMS_64 D4R_SUMS_32 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define D4R_SUMS_128                                                 \
  D4R_SUMS_64                                                        \
  ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47" \
  ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define D4R_SUMS_192                                                 \
  D4R_SUMS_128                                                       \
  ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79" \
  ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"
#define D4R_SUMS_256                                                             \
  D4R_SUMS_192                                                                   \
  ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111" \
  ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define D4R_START(columns, shape, rest, ...)                                                             \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #columns shape " {" D4R_SUMS_##columns "}, " rest ";" \
               : __VA_ARGS__                                                                             \
               : "l"(a), "l"(b), "n"(kTransposeA ? 1 : 0), "n"(kTransposeB ? 1 : 0))
#define D4R_WGMMA(columns, descriptors, transposes, ...)                                        \
  if constexpr (kColumns == columns && kElement == Element::kF16) {                             \
    D4R_START(columns, "k16.f32.f16.f16", descriptors ", 1, 1, 1, " transposes, __VA_ARGS__);   \
  } else if constexpr (kColumns == columns && kElement == Element::kBf16) {                     \
    D4R_START(columns, "k16.f32.bf16.bf16", descriptors ", 1, 1, 1, " transposes, __VA_ARGS__); \
  } else if constexpr (kColumns == columns) {                                                   \
    D4R_START(columns, "k32.f32.e4m3.e4m3", descriptors ", 1, 1, 1", __VA_ARGS__);              \
  }

// sums += a b, over 32 bytes of the sum, with both sides in shared memory.
template <int kColumns, Element kElement, bool kTransposeA, bool kTransposeB>
D4R_DEVICE void WgmmaShared(float (*sums)[8], uint64_t a, uint64_t b) {
  static_assert(kColumns == 32 || (kColumns % 64 == 0 && kColumns <= 256));
  D4R_WGMMA(32, "%16, %17", "%18, %19", D4R_TILE(0), D4R_TILE(1))
  D4R_WGMMA(64, "%32, %33", "%34, %35", D4R_SQUARE(0))
  D4R_WGMMA(128, "%64, %65", "%66, %67", D4R_SQUARE(0), D4R_SQUARE(4))
  D4R_WGMMA(192, "%96, %97", "%98, %99", D4R_SQUARE(0), D4R_SQUARE(4), D4R_SQUARE(8))
  D4R_WGMMA(256, "%128, %129", "%130, %131", D4R_SQUARE(0), D4R_SQUARE(4), D4R_SQUARE(8), D4R_SQUARE(12))
}

#undef D4R_TILE
#undef D4R_SQUARE
#undef D4R_SUMS_32
#undef D4R_SUMS_64
#undef D4R_SUMS_128
#undef D4R_SUMS_192
#undef D4R_SUMS_256
#undef D4R_START
#undef D4R_WGMMA

#endif

}  // namespace d4r::isa
