#include "daemon/modules/gate/judge_launch.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using capture::Difference;
using capture::WrongElement;

const char* Diagnosis(const Difference& difference) {
  const WrongElement& first = *difference.first;
  if (std::isnan(first.value)) return "; an element that is never written stays NaN";
  if (difference.element != capture::Element::kFp8) return "";
  if (first.value == 0 && std::abs(first.expected_value) < kSmallestNormalFp8) {
    return "; it seems to flush denormals";
  }
  const bool doubled =
      first.value == 2 * first.expected_value && difference.different > difference.elements / 2;
  return doubled ? "; its codes seem to be FNUZ, not OCP e4m3" : "";
}

absl::Status JudgeExactly(const Difference& difference) {
  if (difference.different == 0) return absl::OkStatus();
  return absl::DataLossError(absl::StrFormat("%s; %d of %d elements differ%s",
                                             Describe(difference, *difference.first), difference.different,
                                             difference.elements, Diagnosis(difference)));
}

absl::Status JudgeWithin(const Difference& difference, const ErrorBounds& bounds) {
  if (difference.different == 0) return absl::OkStatus();
  const std::string worst = Describe(difference, *difference.worst);
  if (difference.not_finite > 0) return absl::DataLossError(worst);
  if (difference.relative_error() <= bounds.rms && difference.worst_place_error <= bounds.worst_place) {
    return absl::OkStatus();
  }
  return absl::DataLossError(absl::StrFormat(
      "the error is %.3g overall and %.3g at the worst place, and the bounds are %g and %g; at worst, %s",
      difference.relative_error(), difference.worst_place_error, bounds.rms, bounds.worst_place, worst));
}

}  // namespace

absl::Status JudgeLaunch(const capture::Outcome& outcome, std::span<const Difference> differences,
                         std::optional<ErrorBounds> bounds) {
  if (!outcome.stray_write.empty()) return absl::DataLossError("it " + outcome.stray_write);
  for (const Difference& difference : differences) {
    D4R_TRY(bounds ? JudgeWithin(difference, *bounds) : JudgeExactly(difference));
  }
  return absl::OkStatus();
}

}  // namespace d4r
