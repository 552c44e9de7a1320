// Holds a workbench's result to the direct reference: all of a small one, and a seeded sample of a large one.
//
// The result starts as NaN, and padding between rows and 64 elements after it must stay untouched. Every
// instance is compared whole up to 2^20 elements and 2^27 terms, and the winner up to 2^24 and 2^32. The
// sample has up to 64 elements along each edge that meets the first or last corner, and about 256 to 4096 of
// the rest. An element may be off by one step of its type, plus (terms + 128) * 2^-26 of the sum's size and
// the terms' norm together. For FP8 inputs the factor is 2^-18.
#pragma once

#include <string>
#include <vector>

#include "engines/tools/profile/workbench.h"

namespace d4r::profile {

class Verifier {
 public:
  // Computes the expected values, on every core. With `whole`, all of them however long that takes.
  Verifier(const Workbench& bench, bool whole);

  // Whether the whole result is worth its time for one instance. It is for all that an engine runs at 4K.
  static bool AffordsWholeOnce(const Workbench& bench);

  // What is wrong with the result as it stands; empty if nothing is.
  absl::StatusOr<std::string> FindFault(Workbench& bench) const;

  // Of the result's elements.
  int64_t checked() const { return checked_; }

 private:
  struct Expected {
    int64_t index;
    float value = 0;
    float tolerance = -1;  // negative: no element lies here, so the poison must stay
  };

  std::vector<Comb> combs_;
  std::vector<Expected> expected_;  // in the order of the combs
  int64_t checked_ = 0;
};

}  // namespace d4r::profile
