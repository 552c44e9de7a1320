// How far the outputs of one launch are from the plain reference's, and how far they may be.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engines/tools/capture/operands.h"

namespace d4r::selftest {

// Root mean squares of the error, as shares of the reference's values.
struct LaunchError {
  double channel = 0;  // in the worst channel of any output: a lost feature hardly moves all of them
  double place = 0;    // in the worst token or pixel
};

// It follows from where the op rounds, and not from any trained weights.
LaunchError LimitOf(const Op& op);

class ErrorTally {
 public:
  // The place's elements lie at `got` and at `expected`.
  void AddPlace(const capture::Operand& output, Offset place, const uint8_t* got, const uint8_t* expected);

  LaunchError Worst() const;
  // Empty if all is within `limit`; else such as "channel 2 of `tokens` is off by 3.1%, and may be by 0.5%".
  std::string FindFault(LaunchError limit) const;

 private:
  struct Squares {
    double error = 0, expected = 0;
  };
  struct Output {
    std::vector<Squares> channels;
    std::vector<std::pair<Offset, Squares>> places;
  };
  struct Finding {
    double error = 0;
    std::string where;
  };

  Finding WorstChannel() const;
  Finding WorstPlace() const;

  std::map<std::string_view, Output> outputs_;
  std::string not_finite_;  // where the first such value is
};

}  // namespace d4r::selftest
