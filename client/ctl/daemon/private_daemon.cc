#include "client/ctl/daemon/private_daemon.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "client/ctl/cli/interrupt.h"
#include "proto/clip/errors.h"
#include "proto/sockets.h"

namespace d4r::ctl {
namespace {

constexpr int kPollMs = 5;
constexpr int kStartMs =
    300'000;  // a cold GPU driver takes many seconds, and a self-test that hangs, minutes
constexpr int kStopMs = 5'000;
constexpr int kDyingMs = 200;  // its sockets close a moment before it can be reaped
constexpr off_t kMaxShownLog = 16384;
constexpr off_t kMaxReportBytes = 1 << 20;

absl::Status SystemError(const std::string& what) {
  return absl::InternalError(
      absl::StrCat("cannot start a private daemon: ", what, ": ", std::strerror(errno)));
}

bool Listens(const std::string& socket_dir, const char* name) {
  const int socket = d4r_socket_connect(socket_dir.c_str(), name);
  if (socket >= 0) close(socket);
  return socket >= 0;
}

// Between fork and exec, so only system calls.
[[noreturn]] void BecomeDaemon(pid_t parent, int log, const char* const* argv,
                               const char* const* environment) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);  // Ctrl-C is for d4rctl, which then stops the daemon
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  if (getppid() == parent)
    execve(argv[0], const_cast<char* const*>(argv), const_cast<char* const*>(environment));
  _exit(127);
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateDaemon>> PrivateDaemon::Start(const std::string& backend,
                                                                    const std::string& metrics) {
  std::unique_ptr<PrivateDaemon> daemon(new PrivateDaemon());
  const char* temporary = std::getenv("TMPDIR");
  std::string dir = absl::StrCat(temporary && *temporary ? temporary : "/tmp", "/d4rctl-XXXXXX");
  if (mkdtemp(dir.data()) == nullptr) return SystemError(dir);
  daemon->socket_dir_ = dir + "/sockets";  // d4rd makes a socket beside it too
  daemon->backend_ = backend;
  daemon->option_ = "--metrics=" + metrics;  // the port in d4r.ini is the real daemon's
  D4R_TRY(daemon->Restart());
  return daemon;
}

absl::Status PrivateDaemon::Restart() {
  Kill();
  D4R_TRY(Spawn(backend_, option_));
  return AwaitSockets();
}

void PrivateDaemon::Kill() {
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    waitpid(std::exchange(pid_, 0), nullptr, 0);
  }
  if (log_ >= 0) close(std::exchange(log_, -1));
}

absl::StatusOr<std::string> PrivateDaemon::RunSelfTest(const std::string& backend) {
  PrivateDaemon daemon;
  D4R_TRY(daemon.Spawn(backend, "--selftest"));
  for (int waited = 0; !daemon.EndsWithin(kPollMs); waited += kPollMs) {
    D4R_TRY(CheckInterrupt());
    if (waited >= kStartMs)
      return absl::DeadlineExceededError(
          absl::StrCat("the self-test did not end in ", kStartMs / 1000, " s", daemon.Log()));
  }
  for (const absl::string_view line : absl::StrSplit(daemon.Output(kMaxReportBytes), '\n')) {
    if (absl::StartsWith(line, "{\"format\"")) return std::string(line);
  }
  return absl::UnavailableError(daemon.Obituary());
}

PrivateDaemon::~PrivateDaemon() {
  if (pid_ != 0) kill(pid_, SIGTERM);
  EndsWithin(kStopMs);
  Kill();
  std::error_code ignored;
  if (!socket_dir_.empty())
    std::filesystem::remove_all(std::filesystem::path(socket_dir_).parent_path(), ignored);
}

std::string PrivateDaemon::Obituary() {
  if (!EndsWithin(kDyingMs)) return "";
  const std::string how =
      WIFSIGNALED(wait_status_)
          ? absl::StrCat("was ended by a signal (", strsignal(WTERMSIG(wait_status_)), ")")
          : absl::StrCat("exited with status ", WEXITSTATUS(wait_status_));
  return absl::StrCat("the private daemon ", how, Log());
}

absl::Status PrivateDaemon::Spawn(const std::string& backend, const std::string& option) {
  std::error_code ignored;
  const std::string program =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("d4rd");
  if (access(program.c_str(), X_OK) != 0) return SystemError(program);
  const char* const argv[] = {program.c_str(), "--backend", backend.c_str(), option.c_str(), nullptr};

  const std::string socket_variable = "D4R_SOCKET_DIR=" + socket_dir_;
  std::vector<const char*> environment = {socket_variable.c_str()};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!absl::StartsWith(*variable, "D4R_SOCKET_DIR=")) environment.push_back(*variable);
  }
  environment.push_back(nullptr);

  log_ = memfd_create("d4rd-log", MFD_CLOEXEC);
  if (log_ < 0) return SystemError("memfd_create");
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return SystemError("fork");
  if (child == 0) BecomeDaemon(parent, log_, argv, environment.data());
  pid_ = child;
  return absl::OkStatus();
}

absl::Status PrivateDaemon::AwaitSockets() {
  for (int waited = 0; waited < kStartMs; waited += kPollMs) {
    if (Listens(socket_dir_, D4R_CONTROL_SOCKET) && Listens(socket_dir_, D4R_FRAMES_SOCKET))
      return absl::OkStatus();
    if (EndsWithin(kPollMs)) return absl::UnavailableError(Obituary());
    D4R_TRY(CheckInterrupt());
  }
  return absl::DeadlineExceededError(
      absl::StrCat("the private daemon did not start in ", kStartMs / 1000, " s", Log()));
}

bool PrivateDaemon::EndsWithin(int milliseconds) {
  for (int waited = 0; pid_ != 0; waited += kPollMs) {
    if (waitpid(pid_, &wait_status_, WNOHANG) != 0) {
      pid_ = 0;
    } else if (waited >= milliseconds) {
      return false;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(kPollMs));
    }
  }
  return true;
}

std::string PrivateDaemon::Output(off_t most_bytes) const {
  struct stat file = {};
  fstat(log_, &file);
  std::string text(std::min(file.st_size, most_bytes), '\0');
  if (pread(log_, text.data(), text.size(), file.st_size - std::ssize(text)) <= 0) return "";
  return text;
}

std::string PrivateDaemon::Log() const {
  const std::string text = Output(kMaxShownLog);
  return text.empty() ? "" : "; it said:\n" + text;
}

}  // namespace d4r::ctl
