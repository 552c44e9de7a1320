// What the self-test has found of one engine on one device, and its form in JSON.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engines/selftest/agreement.h"
#include "engines/selftest/launches.h"

namespace d4r {

struct Verdict {
  enum class Result : uint8_t {
    kPassed,
    kFailed,
    kUnknown,  // the test could not be run, for a reason that may pass, such as want of memory
  };

  std::string engine;
  Result result = Result::kUnknown;
  std::string reason;  // empty if it has passed
  selftest::Agreement tolerance;
  std::optional<selftest::Agreement> agreement;  // if it came to a comparison
  double seconds = 0;
  bool recalled = false;  // from the cache; not in the JSON
  std::vector<selftest::LaunchFigures> launches;
};

// On one line.
std::string ToJson(const Verdict& verdict);
std::optional<Verdict> VerdictFromJson(const std::string& text);

// The part of `d4rctl selftest`'s report that d4rd makes.
std::string ReportAsJson(const DeviceInfo& device, const std::string& backend_reason,
                         std::span<const Verdict> verdicts);

}  // namespace d4r
