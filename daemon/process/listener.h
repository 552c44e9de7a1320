// Accepts connections from processes of the daemon's own user, and from no others. While the daemon is short
// of descriptors or memory, it closes them at once.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "daemon/loop/loop.h"
#include "daemon/metrics/metrics.h"

namespace d4r {

class Listener {
 public:
  // The connection is non-blocking. `pid` is 0 for a process outside our pid namespace.
  using OnConnection = std::function<void(UniqueFd connection, int pid)>;

  static absl::StatusOr<std::unique_ptr<Listener>> Create(Loop& loop, Metrics& metrics, UniqueFd socket,
                                                          OnConnection on_connection);

 private:
  Listener(Loop& loop, Metrics& metrics, UniqueFd socket, OnConnection on_connection)
      : loop_(loop),
        metrics_(metrics),
        socket_(std::move(socket)),
        on_connection_(std::move(on_connection)) {}

  void Resume();
  void Accept();
  void Refuse(const std::string& what);

  Loop& loop_;
  Metrics& metrics_;
  UniqueFd socket_;
  UniqueFd stand_in_;  // keeps a descriptor's place, to turn a caller away when there is no other
  OnConnection on_connection_;
  Handle readable_;
  std::unique_ptr<Timer> pause_;
};

}  // namespace d4r
