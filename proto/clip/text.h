// Text that comes from people: files in whatever encoding their editor chose, and names bound for a terminal.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "proto/text.h"

namespace d4r::clip {

// Spells control characters other than the newline as \xNN, so that a name cannot steer a terminal.
std::string Printable(absl::string_view text);

}  // namespace d4r::clip
