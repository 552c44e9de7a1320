// Takes a transfer function off a value that is not negative, or puts it on.
#pragma once

#include "kernels/base/scalar.h"

namespace d4r {
namespace encoding_detail {

#define D4R_RULE D4R_INLINE
#include "kernels/base/encodings-inl.h"
#undef D4R_RULE

}  // namespace encoding_detail

D4R_INLINE float ToLinear(Encoding encoding, float value) {
  if (encoding == Encoding::kSrgb) return encoding_detail::SrgbToLinear(value);
  return encoding == Encoding::kPq ? encoding_detail::PqToLinear(value) : value;
}

D4R_INLINE float FromLinear(Encoding encoding, float value) {
  if (encoding == Encoding::kSrgb) return encoding_detail::LinearToSrgb(value);
  return encoding == Encoding::kPq ? encoding_detail::LinearToPq(value) : value;
}

}  // namespace d4r
