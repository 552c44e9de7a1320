// Error helpers of the client's tools. The client includes nothing from kernels/, so it has its own.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

// Returns the status from the calling function unless it is OK.
#define D4R_TRY(expression)                                           \
  do {                                                                \
    if (absl::Status tried = (expression); !tried.ok()) return tried; \
  } while (false)

// Assigns the value of a StatusOr, or returns its error. `target` may be a declaration.
#define D4R_TRY_ASSIGN(target, expression) D4R_TRY_ASSIGN_ON_LINE(__LINE__, target, expression)
#define D4R_TRY_ASSIGN_ON_LINE(line, target, expression) D4R_TRY_ASSIGN_NUMBERED(line, target, expression)
// NOLINTBEGIN(bugprone-macro-parentheses)
#define D4R_TRY_ASSIGN_NUMBERED(line, target, expression) \
  auto tried_##line = (expression);                       \
  if (!tried_##line.ok()) return tried_##line.status();   \
  target = *std::move(tried_##line)
// NOLINTEND(bugprone-macro-parentheses)

namespace d4r::clip {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Puts "`where`: " before the message of an error.
inline absl::Status At(absl::string_view where, const absl::Status& status) {
  return status.ok() ? status : absl::Status(status.code(), absl::StrCat(where, ": ", status.message()));
}

}  // namespace d4r::clip
