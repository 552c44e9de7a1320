// WMMA in wave32, by the layouts of AMD's matrix instruction calculator; mma.sync and wgmma, by those of the
// PTX manual. Each sum takes its products in the order of k.
#include "tests/support/wave_model/matrix_units.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tests/support/wave_model/block.h"
#include "tests/support/wave_model/elements.h"

namespace d4r::isa {
namespace {

using model::Element;
using model::Exchange;

// Each lane decodes its own operands, and hands the others floats.
template <int kCount, typename Word>
std::array<float, kCount> Decode(const Word* words) {
  std::array<float, kCount> values;
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) values[i] = Element(words, i);
  return values;
}

template <int kOfA, int kOfB>
struct Operands {
  std::array<float, kOfA> a;
  std::array<float, kOfB> b;
};

template <int kOfA, int kOfB, typename Word>
auto ExchangeOperands(const Word* a, const Word* b) {
  return Exchange(Operands<kOfA, kOfB>{Decode<kOfA>(a), Decode<kOfB>(b)});
}

// sums[e] += product(e, k), with the sums in registers.
template <int kSums, int kDepth>
void Accumulate(float* sums, const auto& product) {
  float running[kSums];
  std::memcpy(running, sums, sizeof running);
#pragma GCC unroll 32
  for (int k = 0; k < kDepth; ++k) {
#pragma GCC unroll 8
    for (int e = 0; e < kSums; ++e) running[e] += product(e, k);
  }
  std::memcpy(sums, running, sizeof running);
}

unsigned LaneIndex() { return static_cast<unsigned>(model::ThreadIndex()) % 32; }

// A word of A holds two halves or four FP8 codes, and a row of B's core matrices four words.
template <int kPerWord, typename Word>
void RunWgmma(int columns, bool accumulate, float (*sums)[8], const Word* a, uint64_t descriptor) {
  constexpr int kCore = 4 * kPerWord;
  const unsigned lane = LaneIndex();
  const auto lanes = Exchange(Decode<kCore>(a));
  const auto field = [&](int first_bit) { return 16 * (descriptor >> first_bit & 0x3fff); };
  float rows[2][2 * kCore];
  for (int lower = 0; lower < 2; ++lower) {
    for (int k = 0; k < 2 * kCore; ++k) {
      const int word = k / kCore * 2 + lower;
      rows[lower][k] = lanes[lane / 4 * 4 + k % kCore / kPerWord][word * kPerWord + k % kPerWord];
    }
  }
  // Four sums for every eight columns: two neighbouring columns, in the upper row and then in the lower.
  for (int eight = 0; eight < columns / 8; ++eight) {
    float* four = &sums[eight / 2][eight % 2 * 4];
    if (!accumulate) std::memset(four, 0, 4 * sizeof *four);
    const std::byte* core = model::SharedBytes() + field(0) + eight * field(32);
    Accumulate<4, 2 * kCore>(four, [&](int e, int k) {
      const std::byte* row = core + k / kCore * field(16) + (lane % 4 * 2 + e % 2) * 16;
      return rows[e / 2][k] * Element(reinterpret_cast<const Word*>(row), k % kCore);
    });
  }
  Exchange(0);
}

}  // namespace

void Wmma(float (&sums)[8], const Half2 (&a)[8], const Half2 (&b)[8]) {
  const auto lanes = ExchangeOperands<16, 16>(a, b);
  const unsigned n = LaneIndex() % 16;
  if (std::memcmp(lanes.messages[n], lanes.messages[n + 16], sizeof lanes[n]) != 0) {
    std::fputs("wave model: on RDNA3, lanes 16 to 31 must repeat the operands of lanes 0 to 15\n", stderr);
    std::_Exit(EXIT_FAILURE);
  }
  const unsigned half_wave = LaneIndex() / 16;
  Accumulate<8, 16>(sums, [&](int e, int k) { return lanes[2 * e + half_wave].a[k] * lanes[n].b[k]; });
}

void Wmma(float (&sums)[8], const Half2 (&a)[4], const Half2 (&b)[4]) {
  const auto lanes = ExchangeOperands<8, 8>(a, b);
  const unsigned n = LaneIndex() % 16;
  const unsigned half_wave = LaneIndex() / 16;
  Accumulate<8, 16>(sums, [&](int e, int k) {
    const int first_lane = k / 4 % 2 * 16;
    const int element = k / 8 * 4 + k % 4;
    return lanes[first_lane + 8 * half_wave + e].a[element] * lanes[first_lane + n].b[element];
  });
}

// v_wmma_f32_16x16x16_fp8_fp8: half-wave h holds k from 8 h on.
void WmmaFp8(float (&sums)[8], const uint32_t (&a)[2], const uint32_t (&b)[2]) {
  const auto lanes = ExchangeOperands<8, 8>(a, b);
  const unsigned n = LaneIndex() % 16;
  const unsigned half_wave = LaneIndex() / 16;
  Accumulate<8, 16>(sums, [&](int e, int k) {
    return lanes[k / 8 * 16 + 8 * half_wave + e].a[k % 8] * lanes[k / 8 * 16 + n].b[k % 8];
  });
}

// A is 16x16. The first two sums are in the lane's upper row.
void MmaSync(float* sums, const Half2 (&a)[4], Half2 b0, Half2 b1) {
  const Half2 b[] = {b0, b1};
  const auto lanes = ExchangeOperands<8, 4>(a, b);
  const unsigned lane = LaneIndex();
  Accumulate<4, 16>(sums, [&](int e, int k) {
    const unsigned n = lane % 4 * 2 + e % 2;
    return lanes[lane / 4 * 4 + k % 8 / 2].a[k / 8 * 4 + e / 2 * 2 + k % 2] *
           lanes[4 * n + k % 8 / 2].b[k / 8 * 2 + k % 2];
  });
}

void WgmmaOfWidth(int columns, bool accumulate, float (*sums)[8], const Half2 (&a)[4], uint64_t descriptor) {
  RunWgmma<2>(columns, accumulate, sums, a, descriptor);
}

void WgmmaOfWidth(int columns, bool accumulate, float (*sums)[8], const uint32_t (&a)[4],
                  uint64_t descriptor) {
  RunWgmma<4>(columns, accumulate, sums, a, descriptor);
}

}  // namespace d4r::isa
