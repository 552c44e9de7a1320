// NumPy's .npz, as far as phase dumps need it: a zip of matrices of 8 or 16 bits.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace d4r::capture {

inline constexpr size_t kMaxNpzBytes = size_t{256} << 20;  // of the arrays that are read, unpacked

struct Matrix {
  Matrix() = default;
  Matrix(size_t rows, size_t columns, int bits)
      : rows(rows), columns(columns), bits(bits), values(rows * columns) {}

  uint16_t& at(size_t row, size_t column) { return values[row * columns + column]; }
  uint16_t at(size_t row, size_t column) const { return values[row * columns + column]; }

  friend bool operator==(const Matrix&, const Matrix&) = default;

  size_t rows = 0;
  size_t columns = 0;
  int bits = 8;
  std::vector<uint16_t> values;
};

using Matrices = std::map<std::string, Matrix>;

// Those whose key is `wanted`, stored or deflated, in either byte order and in C's or Fortran's. Of float16
// it gives the bits.
absl::StatusOr<Matrices> ReadNpz(const std::filesystem::path& file,
                                 const std::function<bool(const std::string&)>& wanted);

// Deflated, as uint8 and uint16. Replaces the file in one step.
absl::Status WriteNpz(const std::filesystem::path& file, const Matrices& matrices);

}  // namespace d4r::capture
