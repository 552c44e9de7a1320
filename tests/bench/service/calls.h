// The control calls that the benchmarks make, in plain types: protobuf's headers are slow to compile.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "client/ctl/daemon/daemon.h"

namespace d4r::ctl {

// A daemon as its clients know it.
struct Server {
  struct Engine {
    std::string name;
    bool needs_guides = false;
  };

  std::string socket_dir;
  DeviceInfo device;
  pid_t pid = 0;
  std::string metrics_address;
  std::vector<Engine> engines;
  int clients = 0;
  int64_t memory_in_use = 0;  // on CUDA, the driver's count for every process
};

absl::StatusOr<Server> AskServer(const std::string& socket_dir);

// Switches the views of the client that is process `pid`, or for 0 of every client. False if the daemon
// rightly refuses: the client has gone, or has yet to show that it has guides.
absl::StatusOr<bool> SwitchEngine(const std::string& socket_dir, const std::string& engine, pid_t pid);

absl::Status LoadModule(const std::string& socket_dir, const std::string& folder, bool allow_inexact);
// Gives the number of frames that the modules had run.
absl::StatusOr<int64_t> RollBackModules(const std::string& socket_dir);

}  // namespace d4r::ctl
