#include "client/ctl/cli/screen.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proto/clip/text.h"

namespace d4r::ctl {
namespace {

// The alternate screen, with no cursor and no wrapping. The terminal alone knows how wide a character is.
constexpr char kEnter[] = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr char kLeave[] = "\x1b[?7h\x1b[?25h\x1b[?1049l";

void Send(const std::string& bytes) {
  std::fputs(bytes.c_str(), stdout);
  (void)std::fflush(stdout);
}

size_t Height() {
  winsize size = {};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 ? size.ws_row : 24;
}

}  // namespace

void Screen::Draw(absl::string_view text) {
  shown_ = std::string(text);
  std::vector<std::string> lines = absl::StrSplit(absl::StripSuffix(shown_, "\n"), '\n');
  if (const size_t height = Height(); lines.size() > height) {
    lines[height - 1] = absl::StrCat("(", lines.size() - height + 1, " more lines)");
    lines.resize(height);
  }
  for (std::string& line : lines) line = clip::Printable(line) + "\x1b[K";
  Send(absl::StrCat("\x1b[H", absl::StrJoin(lines, "\r\n"), "\x1b[J"));
}

bool Screen::AwaitQuit(std::chrono::milliseconds longest) {
  pollfd input = {.fd = reads_keys_ ? STDIN_FILENO : -1, .events = POLLIN};
  if (poll(&input, 1, static_cast<int>(longest.count())) <= 0) return false;
  cc_t key = 0;
  if (read(STDIN_FILENO, &key, 1) <= 0) return true;  // the terminal has gone
  if (key == saved_.c_cc[VSUSP] && key != _POSIX_VDISABLE) {
    Leave();
    kill(0, SIGTSTP);
    Enter();
    Draw(shown_);
  }
  return key == 'q' || key == 'Q';
}

void Screen::Enter() {
  reads_keys_ = tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &saved_) == 0;
  if (reads_keys_) {
    termios keys = saved_;
    keys.c_lflag &= ~(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;
    // Their signals would leave the terminal in this state.
    keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
    tcsetattr(STDIN_FILENO, TCSANOW, &keys);
  }
  Send(kEnter);
}

void Screen::Leave() {
  if (reads_keys_) tcsetattr(STDIN_FILENO, TCSANOW, &saved_);
  Send(kLeave);
}

}  // namespace d4r::ctl
