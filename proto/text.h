// Files in whatever encoding their editor chose. The choice is by rule, not by a detector's statistics: ICU's
// takes UTF-8 with an English comment for Latin-1, and uchardet misses UTF-16 that has no mark.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace d4r {

// Converts a file's bytes to UTF-8 with no byte-order mark. Knows UTF-8, UTF-16 and UTF-32, marked or not (an
// unmarked file must begin with an ASCII character), and takes what is not valid UTF-8 as Windows-1252.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

bool IsUtf8(absl::string_view bytes);

}  // namespace d4r
