// Vectors, rigid poses and hashed noise, for the host and for CUDA.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define D4R_TRACE __device__ __forceinline__
#else
#define D4R_TRACE inline
#endif

namespace d4r::scenes {

struct Vec {
  float x, y, z;
};

D4R_TRACE Vec operator+(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
D4R_TRACE Vec operator-(Vec a, Vec b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
D4R_TRACE Vec operator*(Vec a, Vec b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
D4R_TRACE Vec operator*(Vec a, float s) { return {a.x * s, a.y * s, a.z * s}; }
D4R_TRACE float Dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
D4R_TRACE Vec Unit(Vec a) { return a * (1 / sqrtf(Dot(a, a))); }
D4R_TRACE float Mix(float a, float b, float amount) { return a + (b - a) * amount; }
D4R_TRACE Vec Mix(Vec a, Vec b, float amount) { return a + (b - a) * amount; }
D4R_TRACE float Saturate(float value) { return fminf(fmaxf(value, 0), 1); }

// y is up and z is ahead.
struct Pose {
  D4R_TRACE Vec ToLocal(Vec direction) const {
    return {Dot(right, direction), Dot(up, direction), Dot(ahead, direction)};
  }
  D4R_TRACE Vec ToWorld(Vec direction) const {
    return right * direction.x + up * direction.y + ahead * direction.z;
  }

  Vec position, right, up, ahead;
};

// Steady motion; time is in frames and angles are yaw, pitch and roll.
struct Path {
  D4R_TRACE Pose At(float time) const {
    const Vec angle = angles + spin * time;
    const Vec right = {cosf(angle.x), 0, -sinf(angle.x)};
    const Vec up = {sinf(angle.x) * sinf(angle.y), cosf(angle.y), cosf(angle.x) * sinf(angle.y)};
    const Vec ahead = {sinf(angle.x) * cosf(angle.y), -sinf(angle.y), cosf(angle.x) * cosf(angle.y)};
    return {position + velocity * time, right * cosf(angle.z) + up * sinf(angle.z),
            up * cosf(angle.z) - right * sinf(angle.z), ahead};
  }

  Vec position, velocity, angles, spin;
};

D4R_TRACE uint32_t Scramble(uint32_t bits) {
  bits = (bits ^ bits >> 16) * 0x2C1B3C6DU;
  bits = (bits ^ bits >> 13) * 0x297A2D39U;
  return bits ^ bits >> 16;
}

D4R_TRACE float ToUnit(uint32_t bits) { return static_cast<float>(bits >> 8) * 0x1p-24F; }

// 0 to 1, for a cell of the integer grid.
D4R_TRACE float Hash(float x, float y) {
  const auto wrap = [](float value) {
    return static_cast<uint32_t>(static_cast<int>(fminf(fmaxf(value, -1e9F), 1e9F)));
  };
  return ToUnit(Scramble(wrap(x) * 0x9E3779B1U + wrap(y) * 0x85EBCA77U + 1));
}

D4R_TRACE float Noise(float u, float v) {
  const float i = floorf(u);
  const float j = floorf(v);
  const float a = (u - i) * (u - i) * (3 - 2 * (u - i));
  const float b = (v - j) * (v - j) * (3 - 2 * (v - j));
  return Mix(Mix(Hash(i, j), Hash(i + 1, j), a), Mix(Hash(i, j + 1), Hash(i + 1, j + 1), a), b);
}

}  // namespace d4r::scenes
