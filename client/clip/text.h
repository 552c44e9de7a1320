// Text that comes from people: files in whatever encoding their editor chose, and names bound for a terminal.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace d4r::clip {

// Converts a file's bytes to UTF-8 with no byte-order mark. Knows UTF-8, UTF-16 and UTF-32, marked or not (an
// unmarked file must begin with an ASCII character), and takes what is not valid UTF-8 as Windows-1252.
absl::StatusOr<std::string> DecodeText(absl::string_view bytes);

// Spells control characters other than the newline as \xNN, so that a name cannot steer a terminal.
std::string Printable(absl::string_view text);

}  // namespace d4r::clip
