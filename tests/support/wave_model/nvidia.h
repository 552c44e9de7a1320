// NVIDIA's own instructions, by the layouts of the PTX manual. Asynchronous ones finish at once, so a missing
// Await shows only on the chip. Part of isa.h.
#pragma once

namespace d4r::isa {

inline constexpr bool kWideLoadsAtAnyTexel = false;

inline uint32_t SharedOffset(const void* pointer) {
  return static_cast<const std::byte*>(pointer) - model::SharedBytes();
}
inline void Pin(const auto& /*value*/) {}
inline void WgmmaFence() {}
inline void WgmmaCommit() {}
inline void WgmmaWait() {}
inline void AsyncProxyFence() {}

template <int kColumns, bool kAccumulate, typename Word>
void Wgmma(float (*sums)[8], const Word (&a)[4], uint64_t descriptor) {
  WgmmaOfWidth(kColumns, kAccumulate, sums, a, descriptor);
}

// Sums in halves are rounded once for each instruction.
template <int kPairs>
void SumInHalves(Half2* sums, const auto& instruction) {
  float wide[2][8] = {};
  for (int i = 0; i < kPairs; ++i) {
    wide[i / 4][i % 4 * 2] = Low(sums[i]);
    wide[i / 4][i % 4 * 2 + 1] = High(sums[i]);
  }
  instruction(wide);
  for (int i = 0; i < kPairs; ++i) sums[i] = Pack(wide[i / 4][i % 4 * 2], wide[i / 4][i % 4 * 2 + 1]);
}

inline void MmaSync(Half2* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  SumInHalves<2>(sums, [&](float (*wide)[8]) { MmaSync(wide[0], a, b0, b1); });
}

template <bool kAccumulate>
void WgmmaInHalves(Half2 (&sums)[2][4], const Half2 (&a)[4], uint64_t descriptor) {
  SumInHalves<8>(reinterpret_cast<Half2*>(sums),
                 [&](float (*wide)[8]) { WgmmaOfWidth(32, kAccumulate, wide, a, descriptor); });
}

template <bool kTranspose>
void StoreBlocks(void* row, const Half2 (&blocks)[4]) {
  const auto lanes = Exchange(std::array{blocks[0], blocks[1], blocks[2], blocks[3]});
  for (int i = 0; i < 8; ++i) {
    const int from_row = kTranspose ? i : LaneIndex() % 8;
    const int from_column = kTranspose ? LaneIndex() % 8 : i;
    static_cast<uint16_t*>(row)[i] =
        lanes[4 * from_row + from_column / 2][LaneIndex() / 8].half[from_column % 2];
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
