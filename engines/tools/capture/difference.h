// How two outcomes of one launch differ.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/tools/capture/operands.h"
#include "engines/tools/capture/replay.h"

namespace d4r::capture {

struct WrongElement {
  int x, y, channel;
  uint32_t code, expected_code;
  double value, expected_value;
};

// Of one output. Elements differ if their bits do, but for the two zeros and for any two NaNs.
struct Difference {
  // The root mean square of the errors over that of the expected values.
  double relative_error() const;

  std::string operand;
  Element element = Element::kHalf;
  size_t elements = 0;
  size_t different = 0;
  size_t not_finite = 0;  // of those, where either side is infinite or NaN, as poison is
  // The rest leave those out. A step is from one code to the next.
  uint32_t max_steps = 0;
  double max_error = 0;
  double squared_error = 0;
  double squared_expected = 0;
  // As relative_error, of one token or pixel: over its own expected values or the whole output's, whichever
  // are larger.
  double worst_place_error = 0;
  std::optional<WrongElement> first;  // in memory order
  std::optional<WrongElement> worst;  // one that is not finite, else the largest error
};

// One for each output of the op, equal or not.
std::vector<Difference> Compare(const Launch& launch, const Outcome& outcome, const Outcome& expected);

struct WrongBytes {
  size_t count = 0;
  size_t first = 0;
};

// For memory whose elements are unknown. The two have one size.
WrongBytes CompareBytes(const Bytes& bytes, const Bytes& expected);

// "`output` at (3, 7), channel 12, is 0x41 (2.25), not 0x40 (2)"
std::string Describe(const Difference& difference, const WrongElement& element);

}  // namespace d4r::capture
