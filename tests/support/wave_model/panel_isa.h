// Stands in for kernels/tile/panels/{amd,nvidia}.h. Copies and wgmma finish as late as their waits allow, and
// a copy first spoils its target, so a ring that is read too early or refilled too soon gives wrong sums.
#pragma once

#include <cstdlib>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "kernels/ops/product_op.h"
#include "tests/support/wave_model/isa.h"

namespace d4r::isa {

template <typename T>
T& PanelMemory() {
  return SharedMemory<T>();
}

inline void Settle(uint32_t& /*value*/) {}

inline uint32_t PackBf16(float low, float high) {
  return FloatToBf16(low) | uint32_t{FloatToBf16(high)} << 16;
}

// The halves' instructions stand in, so tests keep bf16 values within a half's range.
template <int kPairs>
struct AsHalves {
  explicit AsHalves(const Half2* bits) {
    for (int i = 0; i < kPairs; ++i)
      pair[i] = Pack(Bf16ToFloat(bits[i].half[0]), Bf16ToFloat(bits[i].half[1]));
  }
  Half2 pair[kPairs];
};

#if defined(D4R_TILE_RDNA3) || defined(D4R_TILE_RDNA4)

template <int kPairs>
[[gnu::noinline]] void WmmaBf16(float (&sums)[8], const Half2 (&a)[kPairs], const Half2 (&b)[kPairs]) {
  Wmma(sums, AsHalves<kPairs>(a).pair, AsHalves<kPairs>(b).pair);
}

#else

[[gnu::noinline]] inline void MmaSyncBf16(float* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  MmaSync(sums, AsHalves<4>(a).pair, AsHalves<1>(&b0).pair[0], AsHalves<1>(&b1).pair[0]);
}

// One thread's asynchronous instructions of one kind.
class Batches {
 public:
  void Add(std::function<void()> work) { open_.push_back(std::move(work)); }
  void Commit() { committed_.push_back(std::exchange(open_, {})); }
  void FinishAllBut(size_t unfinished) {
    for (; committed_.size() > unfinished; committed_.pop_front()) {
      for (const auto& work : committed_.front()) work();
    }
  }

 private:
  std::vector<std::function<void()> > open_;
  std::deque<std::vector<std::function<void()> > > committed_;
};

struct Unfinished {
  Batches copies, products;
};

[[gnu::noinline]] inline Unfinished& OfThisThread() {
  constexpr int kMostThreads = 512;
  thread_local std::vector<Unfinished> threads(kMostThreads);
  return threads[ThreadIndex()];
}

template <bool kReread>
[[gnu::noinline]] void CopyPiece(void* to, DeviceAddress from, bool present) {
  std::memset(to, 0xff, 16);
  OfThisThread().copies.Add(
      [=] { present ? std::memcpy(to, At<const void>(from), 16) : std::memset(to, 0, 16); });
}
inline void CommitCopies() { OfThisThread().copies.Commit(); }
template <int kUnfinishedBatches>
void AwaitCopies() {
  OfThisThread().copies.FinishAllBut(kUnfinishedBatches);
}

// The kernels wait straight after each commit.
template <int kUnfinishedBatches>
void WgmmaWaitFor() {
  OfThisThread().products.Commit();
  OfThisThread().products.FinishAllBut(kUnfinishedBatches);
}

// By the PTX manual's canonical layouts with the swizzle of 128 bytes.
inline float SharedOperand(d4r::Element element, bool transposed, uint64_t descriptor, int row, int k) {
  if (descriptor >> 62 != 1) std::abort();
  const auto field = [&](int first_bit) { return 16 * (descriptor >> first_bit & 0x3fff); };
  const uint64_t address =
      field(0) + (transposed ? row / 64 * field(16) + k / 8 * field(32) + k % 8 * 128 + row % 64 * 2
                             : row / 8 * field(32) + row % 8 * 128 + k * BytesOf(element));
  return LoadElement(element, AddressOf(model::SharedBytes()) + (address ^ (address >> 7 & 7) << 4), 0);
}

template <int kColumns, d4r::Element kElement, bool kTransposeA, bool kTransposeB>
[[gnu::noinline]] void WgmmaShared(float (*sums)[8], uint64_t a, uint64_t b) {
  OfThisThread().products.Add([=] {
    for (int e = 0; e < kColumns / 2; ++e) {
      const int m = ThreadIndex() % 128 / 32 * 16 + LaneIndex() / 4 + e / 2 % 2 * 8;
      const int n = e / 4 * 8 + LaneIndex() % 4 * 2 + e % 2;
      for (int k = 0; k < 32 / BytesOf(kElement); ++k) {
        sums[e / 8][e % 8] +=
            SharedOperand(kElement, kTransposeA, a, m, k) * SharedOperand(kElement, kTransposeB, b, n, k);
      }
    }
  });
}

#endif

}  // namespace d4r::isa
