// Which memory an op reads and writes, and how its elements are laid out.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernels/ops/op.h"

namespace d4r::capture {

enum class Element : uint8_t { kFp8, kHalf, kFloat, kWord, kByte };

// Rows of places, each of `channels` elements. A pixel of a packed format is one word.
struct Operand {
  size_t element_bytes() const {
    return element == Element::kFp8 || element == Element::kByte ? 1 : element == Element::kHalf ? 2 : 4;
  }
  size_t row_bytes() const { return element_bytes() * channels * size.width; }
  // From the first element to the end of the last; 0 for an address that this op does not use.
  size_t bytes() const { return size.height == 0 ? 0 : pitch * (size.height - 1) + row_bytes(); }
  // Whether it is the one word of an op that lies in host memory.
  bool is_host_word() const { return name == "repaired_frames"; }
  // Calls `visit` with where each row starts, in an allocation at `base`.
  void ForEachRow(DeviceAddress base, const auto& visit) const {
    for (int y = 0; y < size.height; ++y) visit(address - base + y * pitch);
  }

  std::string_view name;  // of the op's field
  size_t offset = 0;      // of that field's address in the op
  DeviceAddress address = 0;
  Extent size;
  int channels = 0;
  Element element = Element::kHalf;
  size_t pitch = 0;
  bool read = false;  // what it holds before the op matters
  bool written = false;
};

// Every address of the op but its weights', by rising offset. Operands may overlap.
std::vector<Operand> OperandsOf(const Op& op);

// Those that the op uses.
std::vector<Operand> UsedOperandsOf(const Op& op);

// For an op from a file: whether its sizes, shapes and formats are such as an engine could have made.
absl::Status CheckFields(const Op& op);

}  // namespace d4r::capture
