// mma.sync, wgmma, stmatrix and bulk copies, by the layouts of the PTX manual. Asynchronous instructions
// finish at once, so a missing Await shows only on the chip. Part of isa.h.
#pragma once

namespace d4r::isa {

inline constexpr bool kWideLoadsAtAnyTexel = false;

inline Half2 PackRelu(float low, float high) { return Max(Pack(low, high), {}); }

struct MmaOperands {
  Half2 a[4], b[2];
};

// A is 16x16; the lane's row is its upper one for `lower` 0.
inline float ElementOfA(const Lanes<MmaOperands>& lanes, int lower, int k) {
  return Element(lanes[LaneIndex() / 4 * 4 + k % 8 / 2].a, k / 8 * 4 + lower * 2 + k % 2);
}

[[gnu::noinline]] inline void MmaSync(float* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  const auto lanes = Exchange(MmaOperands{{a[0], a[1], a[2], a[3]}, {b0, b1}});
  for (int e = 0; e < 4; ++e) {
    const int n = LaneIndex() % 4 * 2 + e % 2;
    for (int k = 0; k < 16; ++k) {
      sums[e] += ElementOfA(lanes, e / 2, k) * Element(lanes[4 * n + k % 8 / 2].b, k / 8 * 2 + k % 2);
    }
  }
}

inline uint32_t SharedOffset(const void* pointer) {
  return static_cast<const std::byte*>(pointer) - model::SharedBytes();
}
inline void Pin(const auto& /*value*/) {}
inline void WgmmaFence() {}
inline void WgmmaCommit() {}
inline void WgmmaWait() {}
inline void AsyncProxyFence() {}

// A word of A holds two halves or four FP8 codes, and a row of B's core matrices four words.
template <int kColumns, bool kAccumulate, typename Word>
[[gnu::noinline]] void Wgmma(float (*sums)[8], const Word (&a)[4], uint64_t descriptor) {
  constexpr int kPerWord = std::is_same_v<Word, Half2> ? 2 : 4;
  constexpr int kCore = 4 * kPerWord;
  const auto lanes = Exchange(std::array{a[0], a[1], a[2], a[3]});
  const auto field = [&](int first_bit) { return 16 * (descriptor >> first_bit & 0x3fff); };
  float rows[2][2 * kCore];
  for (int lower = 0; lower < 2; ++lower) {
    for (int k = 0; k < 2 * kCore; ++k) {
      rows[lower][k] =
          Element(&lanes[LaneIndex() / 4 * 4 + k % kCore / kPerWord][k / kCore * 2 + lower], k % kPerWord);
    }
  }
  for (int e = 0; e < kColumns / 2; ++e) {
    const int n = e / 4 * 8 + LaneIndex() % 4 * 2 + e % 2;
    float& sum = sums[e / 8][e % 8];
    if (!kAccumulate) sum = 0;
    for (int k = 0; k < 2 * kCore; ++k) {
      const std::byte* row =
          model::SharedBytes() + field(0) + k / kCore * field(16) + n / 8 * field(32) + n % 8 * 16;
      sum += rows[e / 2 % 2][k] * Element(reinterpret_cast<const Word*>(row), k % kCore);
    }
  }
  WaveBarrier();
}

template <bool kTranspose>
void StoreBlocks(void* row, const Half2 (&blocks)[4]) {
  const auto lanes = Exchange(MmaOperands{{blocks[0], blocks[1], blocks[2], blocks[3]}});
  for (int i = 0; i < 8; ++i) {
    const int from_row = kTranspose ? i : LaneIndex() % 8;
    const int from_column = kTranspose ? LaneIndex() % 8 : i;
    static_cast<uint16_t*>(row)[i] =
        lanes[4 * from_row + from_column / 2].a[LaneIndex() / 8].half[from_column % 2];
  }
}

inline void LoadBlocks(const void* row, Half2 (&blocks)[4]) {
  const auto lanes = Exchange(*static_cast<const std::array<Half2, 4>*>(row));
  for (int block = 0; block < 4; ++block) blocks[block] = lanes[8 * block + LaneIndex() / 4][LaneIndex() % 4];
}

inline void AddInMemory(Half2 (&target)[4], const Half2 (&values)[4]) {
  for (int i = 0; i < 4; ++i) target[i] = target[i] + values[i];
}

// An arrival counts its finished copies.
inline void InitArrival(uint64_t& arrival) { arrival = 0; }
inline void BulkCopy(void* to, DeviceAddress from, uint32_t bytes, uint64_t& arrival) {
  std::memcpy(to, At<const void>(from), bytes);
  ++arrival;
}
inline void AwaitArrival(uint64_t& arrival, int phase) {
  while (static_cast<int>(arrival % 2) == phase % 2) model::Yield();
}

}  // namespace d4r::isa
