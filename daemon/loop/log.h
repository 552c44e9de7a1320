// The daemon's log on stderr, and the cleaning of text that clients chose.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace d4r {

// Writes one line. From any thread. Beyond 50 lines a second it only counts, so no client can fill a disk.
void LogLine(const std::string& line);

template <typename... Parts>
void Log(const Parts&... parts) {
  LogLine(absl::StrCat(parts...));
}

// At most `max_bytes` of valid UTF-8, with '?' for every byte that is malformed or could steer a terminal.
std::string Printable(std::string_view text, size_t max_bytes);

}  // namespace d4r
