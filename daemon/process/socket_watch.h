// Notices when the socket folder, or a socket in it, is removed or moved. It does not poll.
#pragma once

#include <functional>
#include <memory>

#include "daemon/loop/loop.h"
#include "daemon/process/socket_dir.h"

namespace d4r {

// For the loop's thread.
class SocketWatch {
 public:
  // `on_loss` is called whenever `sockets` is found not to be intact. If it renews them, the watch goes on.
  static absl::StatusOr<std::unique_ptr<SocketWatch>> Create(Loop& loop, const SocketDir& sockets,
                                                             std::function<void()> on_loss);

 private:
  SocketWatch(const SocketDir& sockets, std::function<void()> on_loss)
      : sockets_(sockets), on_loss_(std::move(on_loss)) {}

  void OnEvents();
  void Look();

  const SocketDir& sockets_;
  const std::function<void()> on_loss_;
  UniqueFd events_;
  Handle readable_;
  std::unique_ptr<Timer> settled_;
};

}  // namespace d4r
