// RDNA's own instructions, in wave32. WMMA follows the layouts of AMD's matrix instruction calculator. Part
// of isa.h.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace d4r::isa {

template <int kHalf>
int FromHalfWave(int bits) {
  return Exchange(bits)[16 * kHalf + LaneIndex() % 16];
}

inline constexpr bool kWideLoadsAtAnyTexel = true;

inline void KeepOrder() {}
inline float HighAlone(Half2 a) { return High(a); }

template <typename T>
T LoadAt(const void* base, int offset, uint32_t lane_offset) {
  return *reinterpret_cast<const T*>(static_cast<const char*>(base) + offset + lane_offset);
}

[[gnu::noinline]] inline Half2 PackTowardZero(float low, float high) {
  const auto narrow = [](float value) {
    const uint16_t nearest = FloatToHalf(value);
    return static_cast<uint16_t>(std::abs(HalfToFloat(nearest)) > std::abs(value) ? nearest - 1 : nearest);
  };
  return {{narrow(low), narrow(high)}};
}

template <int kPairs>
[[gnu::noinline]] void Wmma(float (&sums)[8], const Half2 (&a)[kPairs], const Half2 (&b)[kPairs]) {
  struct Operands {
    Half2 a[kPairs], b[kPairs];
  } mine;
  std::memcpy(mine.a, a, sizeof a);
  std::memcpy(mine.b, b, sizeof b);
  const auto lanes = Exchange(mine);
  constexpr bool kRdna3 = kPairs == 8;
  const int n = LaneIndex() % 16;
  const int half_wave = LaneIndex() / 16;
  if (kRdna3 && std::memcmp(&lanes[n], &lanes[n + 16], sizeof mine) != 0) {
    std::fputs("wave model: on RDNA3, lanes 16 to 31 must repeat the operands of lanes 0 to 15\n", stderr);
    std::_Exit(EXIT_FAILURE);
  }
  for (int e = 0; e < 8; ++e) {
    const int m = kRdna3 ? 2 * e + half_wave : 8 * half_wave + e;
    for (int k = 0; k < 16; ++k) {
      const int first_lane = kRdna3 ? 0 : k / 4 % 2 * 16;
      const int element = kRdna3 ? k : k / 8 * 4 + k % 4;
      sums[e] += Element(lanes[first_lane + m].a, element) * Element(lanes[first_lane + n].b, element);
    }
  }
}

inline int FromLane(int bits, int lane) { return Exchange(bits)[lane]; }

// v_wmma_f32_16x16x16_fp8_fp8: half-wave h holds k from 8 h on.
[[gnu::noinline]] inline void WmmaFp8(float (&sums)[8], const uint32_t (&a)[2], const uint32_t (&b)[2]) {
  struct Operands {
    uint32_t a[2], b[2];
  };
  const auto lanes = Exchange(Operands{{a[0], a[1]}, {b[0], b[1]}});
  for (int k = 0; k < 16; ++k) {
    const float right = Element(lanes[k / 8 * 16 + LaneIndex() % 16].b, k % 8);
    for (int e = 0; e < 8; ++e)
      sums[e] += Element(lanes[k / 8 * 16 + LaneIndex() / 16 * 8 + e].a, k % 8) * right;
  }
}

}  // namespace d4r::isa
