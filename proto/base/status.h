// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns the status from the calling function unless it is OK.
#define D4R_TRY(expression)                                         \
  do {                                                              \
    if (absl::Status d4r_status = (expression); !d4r_status.ok()) { \
      return d4r_status;                                            \
    }                                                               \
  } while (false)

#define D4R_CONCAT_INNER(a, b) a##b
#define D4R_CONCAT(a, b) D4R_CONCAT_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration
#define D4R_TRY_ASSIGN_INNER(result, target, expression) \
  auto result = (expression);                            \
  if (!result.ok()) return result.status();              \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

// Assigns the value of a StatusOr, or returns its error.
#define D4R_TRY_ASSIGN(target, expression) \
  D4R_TRY_ASSIGN_INNER(D4R_CONCAT(d4r_result_, __LINE__), target, expression)
