// The whole terminal, for a live display.
#pragma once

#include <termios.h>

#include <chrono>
#include <string>

#include "absl/strings/string_view.h"

namespace d4r::ctl {

// Takes over the terminal of the standard output, and gives it back as it was.
class Screen {
 public:
  Screen() { Enter(); }
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen() { Leave(); }

  // Replaces what is shown. Control characters are spelled out, and what does not fit is cut off.
  void Draw(absl::string_view text);

  // Waits for a key, or a signal, at most that long. True if the user asks to quit.
  bool AwaitQuit(std::chrono::milliseconds longest);

 private:
  void Enter();
  void Leave();

  bool reads_keys_ = false;
  termios saved_ = {};
  std::string shown_;
};

}  // namespace d4r::ctl
