// A d4rd for one command, on sockets of its own.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace d4r::ctl {

class PrivateDaemon {
 public:
  // Runs the d4rd that lies beside this program, and waits until it listens. Call it on the main thread: the
  // kernel kills the daemon when the calling thread ends, however that happens.
  static absl::StatusOr<std::unique_ptr<PrivateDaemon>> Start(const std::string& backend,
                                                              const std::string& metrics = "off");
  // Runs `d4rd --selftest` to its end in the same way, and returns the JSON that it prints.
  static absl::StatusOr<std::string> RunSelfTest(const std::string& backend);
  PrivateDaemon(const PrivateDaemon&) = delete;
  PrivateDaemon& operator=(const PrivateDaemon&) = delete;
  // Stops it and removes its folder.
  ~PrivateDaemon();

  const std::string& socket_dir() const { return socket_dir_; }

  // Kills it if it still runs, and starts another in the same folder.
  absl::Status Restart();

  // If the daemon has ended, how, with the last of what it printed; otherwise empty.
  std::string Obituary();

 private:
  PrivateDaemon() = default;

  absl::Status Spawn(const std::string& backend, const std::string& option);
  void Kill();
  absl::Status AwaitSockets();
  bool EndsWithin(int milliseconds);
  std::string Output(off_t most_bytes) const;
  std::string Log() const;

  std::string socket_dir_;
  std::string backend_;
  std::string option_;
  int log_ = -1;
  pid_t pid_ = 0;  // 0 unless it runs
  int wait_status_ = 0;
};

}  // namespace d4r::ctl
