// One problem to profile, and how.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "kernels/reference/direct.h"

namespace d4r::profile {

enum class Fill : uint8_t { kZeros, kOnes, kIntegers, kDecimals };

// What `Job::parts` may be besides a count.
inline constexpr int kAutomaticParts = 0;
inline constexpr int kPowersOfTwoParts = -1;

inline constexpr int kMaxParts = 4096;
inline constexpr int64_t kMaxElements = 2'000'000'000;

struct Job {
  reference::Tensors Shapes() const;
  int written() const { return reference::ResultOf(direction); }
  Element ElementOf(int tensor) const { return tensor == written() ? result_element : element(); }
  Element element() const { return convolution.element; }
  // The most terms that an element of the result sums.
  int64_t Terms() const;
  double Operations() const;
  // Each tensor once.
  double Bytes() const;

  std::string words;  // as they were given
  std::string label;  // the comment on its line of a sweep

  Direction direction = Direction::kForward;
  Convolution convolution;  // of a GEMM, only `element`
  reference::ChannelsFirst channels_first;
  Gemm gemm = {};  // without addresses or element; the result too may be transposed
  Element result_element = Element::kF16;
  bool bias = false, relu = false;

  bool verify = true, log = false, time = true;
  std::array<Fill, 2> fills = {Fill::kDecimals, Fill::kDecimals};  // of the two tensors that are read
  int parts = 1;
  std::optional<int> warm_ups, runs;
  bool older_driver = false;
};

// Whether the sizes are such as kernels/ops/convolution.h takes.
absl::Status CheckSizes(const Job& job);

const char* NameOf(Element element);
// ckProfiler's.
const char* NameOf(Direction direction);
// `tensor` indexes reference::Tensors.
const char* NameOf(Direction direction, int tensor);

}  // namespace d4r::profile
