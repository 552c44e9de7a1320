// Looks for NaN and infinity in what a module's kernel has written.
#pragma once

#include "kernels/base/image.h"

namespace d4r {

// The bits of a word that are all set in an element that is not finite.
inline constexpr uint32_t kNotFiniteFp8 = 0x7f7f7f7f;
inline constexpr uint32_t kNotFiniteHalves = 0x7c007c00;
inline constexpr uint32_t kNotFiniteFloat = 0x7f800000;

struct ScanOp {
  DeviceAddress values;  // a multiple of 4, as `pitch` is
  DeviceAddress found;   // uint32_t: if it is 0, becomes `mark` on a find
  Extent words;
  uint32_t pitch;  // bytes
  uint32_t not_finite;
  uint32_t mark;
};

// Adding 1 to a field of all ones carries into the sign bit above it.
D4R_INLINE constexpr uint32_t NotFiniteSigns(uint32_t word, uint32_t not_finite) {
  const uint32_t lowest = not_finite & ~(not_finite << 1);
  return ((word & not_finite) + lowest) & ~not_finite;
}

// The work is cut into runs of this many words of one row.
inline constexpr int kScanRunWords = 4096;

D4R_INLINE int RunsInRow(const ScanOp& op) { return CeilDiv(op.words.width, kScanRunWords); }

// Every `kStep`th word of a run, from `first` on.
template <int kStep>
D4R_INLINE bool RunHasNotFinite(const ScanOp& op, int run, int first) {
  const int start = run % RunsInRow(op) * kScanRunWords;
  const uint64_t row = run / RunsInRow(op);
  const uint32_t* words = At<const uint32_t>(op.values + row * op.pitch) + start;
  const int last = op.words.width - 1 - start;
  uint32_t signs = 0;
  // A short run repeats its last word, so that no load waits for a branch.
  D4R_UNROLL_RULE for (int i = 0; i < kScanRunWords; i += kStep) {
    signs |= NotFiniteSigns(words[i + first < last ? i + first : last], op.not_finite);
  }
  return signs != 0;
}

}  // namespace d4r
