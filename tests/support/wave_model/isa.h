// Stands in for kernels/tile/isa/ on the host.
#pragma once

#include <array>
#include <cmath>
#include <cstring>

#include "kernels/base/fp8.h"
#include "tests/support/wave_model/block.h"
#include "tests/support/wave_model/matrix_units.h"

#define D4R_DEVICE inline
// NOLINTNEXTLINE(readability-identifier-naming): a kernel is named like its code object
#define D4R_KERNEL(name, threads, blocks) extern "C" void name
#define D4R_EXPORT(type, name) extern "C" const type name
#define D4R_UNROLL
#define D4R_NO_UNROLL

namespace d4r::isa {

using model::BlockCount;
using model::BlockIndex;
using model::Exchange;
using model::Lanes;
using model::ThreadIndex;

template <typename T>
inline constexpr uint32_t kLaunchSharedBytes = sizeof(T);

template <typename T>
T& SharedMemory() {
  static_assert(sizeof(T) <= model::kSharedBytes);
  return *reinterpret_cast<T*>(model::SharedBytes());
}

inline int LaneIndex() { return ThreadIndex() % 32; }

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

inline void Sleep(uint32_t /*nanoseconds*/) {}

inline float Exp2(float x) { return std::exp2(x); }
inline float Log2(float x) { return std::log2(x); }
inline float Rsqrt(float x) { return 1 / std::sqrt(x); }
inline float Reciprocal(float x) { return 1 / x; }

inline Half2 Bound(Half2 a, float limit) { return Min(Max(a, Pack(-limit, -limit)), Pack(limit, limit)); }
inline void Conceal(Half2& /*pair*/) {}

}  // namespace d4r::isa

#if defined(D4R_TILE_RDNA3) || defined(D4R_TILE_RDNA4)
#include "tests/support/wave_model/amd.h"
#else
#include "tests/support/wave_model/nvidia.h"
#endif
