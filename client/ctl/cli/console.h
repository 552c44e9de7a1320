// Text for people. Control characters in it are spelled out, since it holds names from files and clients.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace d4r::ctl {

// To the standard output, as it is.
void Print(absl::string_view text);

// A line on the standard error, after the program's name.
void Note(absl::string_view text);

// Lines with the columns aligned. Rows may differ in length.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows, absl::string_view indent = "");

// Such as "12.3 MB", in powers of ten.
std::string FormatBytes(double bytes);

// Drawn on the standard error if that is a terminal, and erased at the end.
class ProgressBar {
 public:
  ProgressBar(std::string label, int steps);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Step();

 private:
  using Clock = std::chrono::steady_clock;

  void Draw();

  std::string label_;
  int steps_;
  int done_ = 0;
  bool visible_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace d4r::ctl
