// Which earlier result each operand of a phase dump is. docs/capture.md has the rules.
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
