// How ops name pixels that someone else owns. Plain data, shared by host code and GPU kernels.
#pragma once

#include <stdint.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define D4R_INLINE __attribute__((host)) __attribute__((device)) inline __attribute__((always_inline))
#define D4R_UNROLL_RULE _Pragma("unroll")
#else
#define D4R_INLINE inline __attribute__((always_inline))
#define D4R_UNROLL_RULE _Pragma("GCC unroll 9")
#endif

namespace d4r {

// An address as the device sees it. On the CPU back end it is a pointer.
using DeviceAddress = uint64_t;

template <typename T>
D4R_INLINE T* At(DeviceAddress address) {
  // Naming the address space gets a GPU's global loads, which are cheaper than generic ones.
#if defined(__CUDA_ARCH__)
  // Not __cvta_global_to_generic: with that, nvcc 13.0 never ends on some kernels.
  T* pointer = reinterpret_cast<T*>(address);
  __builtin_assume(__isGlobal(pointer));
  return pointer;
#elif defined(__AMDGCN__)
  return (T*)reinterpret_cast<__attribute__((address_space(1))) T*>(address);
#else
  return reinterpret_cast<T*>(address);
#endif
}

inline DeviceAddress AddressOf(const void* pointer) { return reinterpret_cast<DeviceAddress>(pointer); }

D4R_INLINE constexpr int CeilDiv(int value, int divisor) { return (value + divisor - 1) / divisor; }

struct Extent {
  int32_t width = 0;
  int32_t height = 0;

  friend bool operator==(const Extent&, const Extent&) = default;
};

// Packed formats list their channels from the lowest bit up.
enum class PixelFormat : uint32_t {
  kNone,
  kRgba16F,
  kRgba32F,
  kR11G11B10F,
  kRgb10A2,
  kRgba8,
  kBgra8,
  kRgb9E5,
  kRg16F,
  kRg32F,
  kR16F,
  kR32F,
  kR16Unorm,
  kR24UnormX8,
  kR8Unorm,
};

// A transfer function that is taken off a game's colour, and put on its output.
enum class Encoding : uint32_t { kNone, kSrgb, kPq };

D4R_INLINE constexpr int BytesPerPixel(PixelFormat format) {
  switch (format) {
    case PixelFormat::kNone:
      return 0;
    case PixelFormat::kR8Unorm:
      return 1;
    case PixelFormat::kR16F:
    case PixelFormat::kR16Unorm:
      return 2;
    case PixelFormat::kRgba16F:
    case PixelFormat::kRg32F:
      return 8;
    case PixelFormat::kRgba32F:
      return 16;
    default:
      return 4;
  }
}

// `address` is the rectangle's top left pixel. Any address and pitch work; multiples of 16 are fastest.
struct Image {
  DeviceAddress address = 0;
  uint32_t pitch = 0;  // bytes from one row to the next
  PixelFormat format = PixelFormat::kNone;
};

}  // namespace d4r
