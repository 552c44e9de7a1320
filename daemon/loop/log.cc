#include "daemon/loop/log.h"

#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <mutex>

namespace d4r {
namespace {

constexpr int kMaxLinesPerSecond = 50;

bool IsPrintable(uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool changes_layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return !control && !changes_layout && !surrogate && code <= 0x10ffff;
}

// The length of the printable character that starts `text`, or 0.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return IsPrintable(lead) ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr uint32_t kSmallestOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kSmallestOfLength[length] && IsPrintable(code) ? length : 0;
}

}  // namespace

void LogLine(const std::string& line) {
  static std::mutex mutex;
  static std::chrono::steady_clock::time_point window_end;
  static int64_t lines = 0;

  const std::scoped_lock lock(mutex);
  const auto now = std::chrono::steady_clock::now();
  if (now >= window_end) {
    if (lines > kMaxLinesPerSecond) {
      std::fputs(absl::StrCat("d4rd: ", lines - kMaxLinesPerSecond, " lines left out\n").c_str(), stderr);
    }
    window_end = now + std::chrono::seconds(1);
    lines = 0;
  }
  if (++lines <= kMaxLinesPerSecond) std::fputs(absl::StrCat("d4rd: ", line, "\n").c_str(), stderr);
}

std::string Printable(std::string_view text, size_t max_bytes) {
  std::string clean;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    const std::string_view next = length == 0 ? "?" : text.substr(0, length);
    if (clean.size() + next.size() > max_bytes) break;
    clean += next;
    text.remove_prefix(next.size());
  }
  return clean;
}

}  // namespace d4r
