#include "client/ctl/cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/clip/text.h"

namespace d4r::ctl {
namespace {

constexpr char kEraseLine[] = "\r\x1b[K";

size_t TerminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void Print(absl::string_view text) { std::fputs(clip::Printable(text).c_str(), stdout); }

void Note(absl::string_view text) {
  absl::FPrintF(stderr, "%s: %s\n", program_invocation_short_name,
                clip::Printable(absl::StripTrailingAsciiWhitespace(text)));
}

std::string FormatTable(const std::vector<std::vector<std::string>>& rows, absl::string_view indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) line += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string FormatBytes(double bytes) { return absl::StrFormat("%.1f MB", bytes / 1e6); }

ProgressBar::ProgressBar(std::string label, int steps)
    : label_(std::move(label)), steps_(steps), visible_(isatty(STDERR_FILENO) != 0) {
  Draw();
}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::Step() {
  ++done_;
  if (done_ == steps_ || Clock::now() - drawn_ > std::chrono::milliseconds(100)) Draw();
}

void ProgressBar::Draw() {
  constexpr int kCells = 30;
  drawn_ = Clock::now();
  if (!visible_) return;
  std::string line = absl::StrFormat("%s [%-*s] %d/%d", label_, kCells,
                                     std::string(kCells * done_ / steps_, '#'), done_, steps_);
  if (done_ > 0) {
    const double seconds = std::chrono::duration<double>(drawn_ - start_).count();
    absl::StrAppendFormat(&line, ", %.0f s left", std::ceil(seconds / done_ * (steps_ - done_)));
  }
  absl::FPrintF(stderr, "%s%s", kEraseLine, line.substr(0, TerminalWidth() - 1));
}

}  // namespace d4r::ctl
