// Stands in for kernels/tile/isa/ on the host. The matrix instructions follow the vendors' documented lane
// layouts, written out here without kernels/tile/packing.h, so a kernel that disagrees with them fails.
#pragma once

#include <array>
#include <cmath>
#include <cstring>

#include "kernels/base/fp8.h"
#include "tests/support/wave_model/block.h"

#define D4R_DEVICE inline
// NOLINTNEXTLINE(readability-identifier-naming): a kernel is named like its code object
#define D4R_KERNEL(name, threads, blocks) extern "C" void name
#define D4R_EXPORT(type, name) extern "C" const type name
#define D4R_UNROLL
#define D4R_NO_UNROLL

namespace d4r::isa {

using model::BlockCount;
using model::BlockIndex;
using model::ThreadIndex;

template <typename T>
inline constexpr uint32_t kLaunchSharedBytes = sizeof(T);

template <typename T>
T& SharedMemory() {
  static_assert(sizeof(T) <= model::kSharedBytes);
  return *reinterpret_cast<T*>(model::SharedBytes());
}

inline int LaneIndex() { return ThreadIndex() % 32; }

// What each lane of the wave passed to Exchange.
template <typename T>
struct Lanes {
  const T& operator[](int lane) const { return *reinterpret_cast<const T*>(messages[lane]); }
  const model::LaneMessage* messages;
};

template <typename T>
Lanes<T> Exchange(const T& mine) {
  static_assert(sizeof mine <= model::kLaneMessageBytes);
  return {model::ExchangeInWave(&mine, sizeof mine)};
}

inline int Uniform(int value) { return Exchange(value)[0]; }
template <int kMask>
float FromLaneXor(float value) {
  return Exchange(value)[LaneIndex() ^ kMask];
}

inline bool InAllLanes(bool holds) {
  const Lanes<bool> lanes = Exchange(holds);
  for (int lane = 0; lane < 32; ++lane) holds = holds && lanes[lane];
  return holds;
}

template <typename T>
const T& ReadAgain(const T& argument) {
  return argument;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

inline uint32_t ShortMulAdd(uint32_t a, uint32_t b, uint32_t c) {
  return (a & 0xffffff) * (b & 0xffffff) + c;
}

template <typename T>
T* InPlane(DeviceAddress plane, uint32_t index) {
  return At<T>(plane + static_cast<uint32_t>(index * sizeof(T)));
}

inline void WaveBarrier() { Exchange(0); }
inline void BlockBarrier() { model::Barrier(0, 0); }
inline void GroupBarrier(int group) { model::Barrier(group + 1, 128); }
inline void AwaitPreviousKernel() {}

inline float Exp2(float x) { return std::exp2(x); }
inline float Log2(float x) { return std::log2(x); }
inline float Rsqrt(float x) { return 1 / std::sqrt(x); }
inline float Reciprocal(float x) { return 1 / x; }

struct alignas(4) Half2 {
  uint16_t half[2];
};

[[gnu::noinline]] inline Half2 Pack(float low, float high) { return {{FloatToHalf(low), FloatToHalf(high)}}; }
[[gnu::noinline]] inline float Element(const Half2* pairs, int index) {
  return HalfToFloat(pairs[index / 2].half[index % 2]);
}
inline void Conceal(Half2& /*pair*/) {}
inline float Low(Half2 a) { return Element(&a, 0); }
inline float High(Half2 a) { return Element(&a, 1); }
inline Half2 operator+(Half2 a, Half2 b) { return Pack(Low(a) + Low(b), High(a) + High(b)); }
inline Half2 operator-(Half2 a, Half2 b) { return Pack(Low(a) - Low(b), High(a) - High(b)); }
inline Half2 operator*(Half2 a, Half2 b) { return Pack(Low(a) * Low(b), High(a) * High(b)); }
inline Half2 Min(Half2 a, Half2 b) { return Pack(std::fmin(Low(a), Low(b)), std::fmin(High(a), High(b))); }
inline Half2 Max(Half2 a, Half2 b) { return Pack(std::fmax(Low(a), Low(b)), std::fmax(High(a), High(b))); }
inline Half2 Abs(Half2 a) { return Pack(std::abs(Low(a)), std::abs(High(a))); }
inline Half2 Fma(Half2 a, Half2 b, Half2 c) {
  return Pack(Low(a) * Low(b) + Low(c), High(a) * High(b) + High(c));
}
inline Half2 ReluOfSum(Half2 a, Half2 b) { return Max(a + b, {}); }

inline Half2 PackSaturating(float low, float high) {
  return Pack(std::fmin(low, kLargestHalf), std::fmin(high, kLargestHalf));
}

inline Half2 PackFinite(float low, float high) {
  return Pack(Clamp(low, -kLargestHalf, kLargestHalf), Clamp(high, -kLargestHalf, kLargestHalf));
}

[[gnu::noinline]] inline float Element(const uint32_t* words, int index) {
  return Fp8ToFloat(static_cast<uint8_t>(words[index / 4] >> index % 4 * 8));
}
[[gnu::noinline]] inline uint32_t PackFp8(float a, float b, float c, float d) {
  return BitCast<uint32_t>(std::array{FloatToFp8(a), FloatToFp8(b), FloatToFp8(c), FloatToFp8(d)});
}
inline uint32_t PackFp8(Half2 first, Half2 second) {
  return PackFp8(Low(first), High(first), Low(second), High(second));
}
template <bool kHigh>
Half2 UnpackFp8(uint32_t word) {
  return Pack(Element(&word, kHigh ? 2 : 0), Element(&word, kHigh ? 3 : 1));
}

}  // namespace d4r::isa

#if defined(D4R_TILE_RDNA3) || defined(D4R_TILE_RDNA4)
#include "tests/support/wave_model/amd_matrix.h"
#else
#include "tests/support/wave_model/nvidia_matrix.h"
#endif
