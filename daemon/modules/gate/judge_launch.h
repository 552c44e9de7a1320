// Step 3's judgement of one launch: whether one outcome is another's, exactly or within bounds.
#pragma once

#include <optional>
#include <span>

#include "engines/tools/capture/difference.h"

namespace d4r {

// On Difference's two errors, which are shares of the expected values.
struct ErrorBounds {
  double rms, worst_place;
};

// The reference sums in another order, and keeps floats where kernels have halves.
inline constexpr ErrorBounds kBaselineBounds = {0.1, 0.5};
inline constexpr ErrorBounds kInexactBounds = {0.05, 0.25};

// Without `bounds`, every code must be the expected one. An error names the element.
absl::Status JudgeLaunch(const capture::Outcome& outcome, std::span<const capture::Difference> differences,
                         std::optional<ErrorBounds> bounds);

}  // namespace d4r
