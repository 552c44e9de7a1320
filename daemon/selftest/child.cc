#include "daemon/selftest/child.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <optional>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "daemon/loop/log.h"
#include "daemon/loop/unique_fd.h"

namespace d4r {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPollInterval(5);
// A process inside a hung driver cannot die, and is left behind.
constexpr milliseconds kKillTimeout(2000);
constexpr off_t kKeptBytes = 64 << 10;
constexpr size_t kMaxLastWords = 500;

// The time is counted in polls, not by the clock, which also runs while both processes are stopped.
std::optional<int> AwaitEnd(pid_t child, milliseconds timeout, const std::atomic<bool>* cancelled = nullptr) {
  for (milliseconds waited(0); waited < timeout; waited += kPollInterval) {
    if (int status = 0; waitpid(child, &status, WNOHANG) != 0) return status;
    if (cancelled != nullptr && *cancelled) break;
    std::this_thread::sleep_for(kPollInterval);
  }
  return std::nullopt;
}

std::string Tail(const UniqueFd& file) {
  const off_t end = lseek(file.get(), 0, SEEK_END);
  std::string text(std::clamp<off_t>(end, 0, kKeptBytes), '\0');
  text.resize(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), end - std::ssize(text)), 0));
  return text;
}

// Not fork, whose copy of the page tables would hold up the frames that run meanwhile. Until the exec, the
// child shares our memory and so makes only system calls.
pid_t Spawn(int out, int err, const char* const* argv) {
  const pid_t parent = getpid();
  // NOLINTNEXTLINE(bugprone-unsafe-functions): posix_spawn cannot set the signal for the parent's death
  if (const pid_t child = vfork(); child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  if (getppid() == parent) execv(argv[0], const_cast<char* const*>(argv));
  _exit(127);
}

}  // namespace

absl::StatusOr<ChildOutcome> RunChild(const std::vector<std::string>& command, milliseconds timeout,
                                      const std::atomic<bool>* cancelled) {
  std::vector<const char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), &std::string::c_str);
  const UniqueFd out(memfd_create("d4r-child-out", MFD_CLOEXEC));
  const UniqueFd err(memfd_create("d4r-child-err", MFD_CLOEXEC));
  const pid_t child = out.valid() && err.valid() ? Spawn(out.get(), err.get(), argv.data()) : -1;
  if (child < 0) return absl::ErrnoToStatus(errno, "cannot start a process");

  ChildOutcome outcome;
  if (const std::optional<int> status = AwaitEnd(child, timeout, cancelled); !status) {
    outcome.timed_out = true;
    kill(child, SIGKILL);
    AwaitEnd(child, kKillTimeout);
  } else if (WIFSIGNALED(*status)) {
    outcome.signal = WTERMSIG(*status);
  } else {
    outcome.exit_code = WEXITSTATUS(*status);
  }
  outcome.out = Tail(out);
  outcome.err = Tail(err);
  return outcome;
}

std::string LastWords(const ChildOutcome& child) {
  std::string words = absl::StrReplaceAll(absl::StripAsciiWhitespace(child.err), {{"\n", " / "}});
  if (words.size() > kMaxLastWords) words.erase(0, words.size() - kMaxLastWords);
  return words.empty() ? "" : "; it said: " + Printable(words, kMaxLastWords);
}

}  // namespace d4r
