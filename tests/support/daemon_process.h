// A daemon in a child process, with a socket folder of its own.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace d4r {

// Polls for 20 s times kPatience. For what must happen, never for how fast.
bool Eventually(const std::function<bool()>& condition);

// Entries of /proc/PID/fd, and mappings of libd4r's memfds.
size_t CountDescriptors(pid_t pid);
size_t CountSharedMappings(pid_t pid);

struct ProgramRun {
  int exit_code = -1;  // or 128 + the signal
  std::string output;  // stdout and stderr
};

class DaemonProcess {
 public:
  // Starts nothing yet. The socket folder does not exist either.
  explicit DaemonProcess(const std::string& folder_name = "sockets");
  // Stops a daemon that still runs, and fails the test unless it ends cleanly.
  ~DaemonProcess();

  // Starts tests/support/fake_daemon.cc and waits until it listens.
  void Start(const std::vector<std::string>& flags = {});
  // The same for any daemon. The command may begin with NAME=VALUE.
  void StartCommand(const std::vector<std::string>& command);
  // Returns once the daemon is halted.
  void Halt() const;
  void Signal(int signal) const;
  // The exit code, or 128 + the signal.
  int Wait();
  void Kill();

  // Runs another program to its end, with the same socket folder.
  ProgramRun RunBeside(const std::vector<std::string>& command) const;

  pid_t pid() const { return pid_; }
  const std::filesystem::path& temp_dir() const { return temp_dir_; }
  const std::string& socket_dir() const { return socket_dir_; }
  std::string log() const;
  // The value of a series, written with its labels as in Prometheus's text; NaN if there is none.
  double Metric(const std::string& series) const;

 private:
  pid_t Spawn(const std::vector<std::string>& command, const std::filesystem::path& output) const;

  std::filesystem::path temp_dir_;
  std::string socket_dir_;
  pid_t pid_ = 0;
};

}  // namespace d4r
