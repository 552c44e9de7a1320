// RDNA's own instructions, in wave32. Part of isa.h.
#pragma once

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

inline int FromLane(int bits, int lane) { return Exchange(bits)[lane]; }

}  // namespace d4r::isa
