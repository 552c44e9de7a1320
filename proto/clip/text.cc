#include "proto/clip/text.h"

#include <cstdint>

#include "absl/strings/str_format.h"

namespace d4r::clip {

std::string Printable(absl::string_view text) {
  const bool utf8 = IsUtf8(text);
  const auto byte = [&](size_t i) -> unsigned { return i < text.size() ? static_cast<uint8_t>(text[i]) : 0; };
  const auto starts_c1_control = [&](size_t i) { return byte(i) == 0xC2 && (byte(i + 1) & 0xE0) == 0x80; };
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const unsigned c = byte(i);
    const bool control =
        (c < 0x20 && c != '\n') || c == 0x7F || starts_c1_control(i) || (i > 0 && starts_c1_control(i - 1));
    if (control || (c >= 0x80 && !utf8)) {
      absl::StrAppendFormat(&shown, "\\x%02x", c);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

}  // namespace d4r::clip
