// How the clip format words its errors.
#pragma once

#include "absl/strings/str_cat.h"
#include "proto/base/status.h"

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
