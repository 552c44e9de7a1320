// Which earlier result each operand of a phase dump (phases.h) is. The search goes back from the nearest
// phase. C lists each equal D. A and B list every match in the first phase that has one, in this order:
//
//   q8(Dq)[:, inter], then its .T  D's values as e4m3 codes, permuted within 32 columns: 4m+j from 2m+j, and
//                                  4m+2+j from 16+2m+j. Only if D's width divides by 32
//   q8(Dq), then its .T            the codes as they are
//   [:n] or, for B, [:, :n]        after one of those: its first n rows or columns
//   zero                           all bits are zero
//   ?                              no match
//
// q8 rounds to nearest even and saturates at 448; every NaN becomes 0x7f. Sizes are MxNxK. Our own blocks
// normalise or activate between most products, so their operands are mostly "?".
//
// The file may be compressed or not, with arrays in either byte order and in C or Fortran order. A wave may
// have 256 MiB.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace d4r::capture {

inline constexpr size_t kMaxPhases = 4096;

struct Relations {
  uint32_t phase;
  size_t m, n, k;
  std::vector<std::string> a, b, c;  // each at least "zero" or "?"
};

// By rising phase.
absl::StatusOr<std::vector<Relations>> FindRelations(const std::filesystem::path& npz, uint32_t wave);

// "phase 2 16x32x32: A <- ['q8(D1)'] B <- ['?'] C <- ['zero']"
std::string Describe(const Relations& relations);

}  // namespace d4r::capture
