// What the daemon takes from systemd and tells it. Without systemd none of this does anything. Its variables
// stay in the environment, for the daemon that a restart makes of this process.
//
// The protocols are those of sd_listen_fds(3) and sd_notify(3). libsystemd would bring 2.6 MB of libraries.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/loop/loop.h"

namespace d4r {

// The descriptors of socket activation. They stay open for the life of the process, and close on exec.
absl::StatusOr<std::vector<int>> PassedSockets();

bool HasServiceManager();

// Gives the watchdog time for a self-test, during which no loop runs. A Heartbeat takes that time back.
void NotifyOpeningDevice();
void NotifyStopping();

// Says that the daemon is ready, then feeds the watchdog for as long as the loop turns.
class Heartbeat {
 public:
  static absl::StatusOr<std::unique_ptr<Heartbeat>> Start(Loop& loop, const std::string& device_name);

 private:
  void Beat();

  std::chrono::microseconds interval_{};
  std::unique_ptr<Timer> timer_;
};

}  // namespace d4r
