// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define D4R_RETURN_IF_ERROR(expression)                             \
  do {                                                              \
    if (absl::Status d4r_status = (expression); !d4r_status.ok()) { \
      return d4r_status;                                            \
    }                                                               \
  } while (false)

#define D4R_CONCAT_INNER(a, b) a##b
#define D4R_CONCAT(a, b) D4R_CONCAT_INNER(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration
#define D4R_ASSIGN_OR_RETURN_INNER(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return result.status();                    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define D4R_ASSIGN_OR_RETURN(target, expression) \
  D4R_ASSIGN_OR_RETURN_INNER(D4R_CONCAT(d4r_result_, __LINE__), target, expression)
