#include "daemon/process/listener.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "daemon/loop/headroom.h"
#include "daemon/loop/log.h"
#include "proto/base/status.h"
#include "proto/sockets.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<Listener>> Listener::Create(Loop& loop, Metrics& metrics, UniqueFd socket,
                                                           OnConnection on_connection) {
  std::unique_ptr<Listener> listener(
      new Listener(loop, metrics, std::move(socket), std::move(on_connection)));
  D4R_TRY_ASSIGN(listener->pause_, Timer::Create(loop, [self = listener.get()] { self->Resume(); }));
  listener->Resume();
  return listener;
}

void Listener::Resume() {
  if (!stand_in_.valid()) stand_in_ = UniqueFd(fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0));
  readable_ = Handle::OnReadable(loop_, socket_.get(), [this] { Accept(); });
}

void Listener::Accept() {
  absl::Status room = CheckSpareDescriptors();
  room.Update(CheckSpareMemory());
  if (!room.ok()) stand_in_ = UniqueFd();
  UniqueFd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!connection.valid()) {
    if (errno == EAGAIN || errno == ECONNABORTED) return;
    // The socket stays readable, so trying on would spin.
    Log("cannot accept a connection: ", std::strerror(errno));
    metrics_.CountError(ErrorKind::kConnection);
    readable_ = Handle();
    pause_->Start(std::chrono::milliseconds(200));
    return;
  }
  if (!room.ok()) {
    connection = UniqueFd();
    stand_in_ = UniqueFd(fcntl(socket_.get(), F_DUPFD_CLOEXEC, 0));
    return Refuse(absl::StrCat("a connection: ", room.message()));
  }
  const int pid = d4r_socket_peer(connection.get());
  if (pid < 0) return Refuse("a connection from another user");
  on_connection_(std::move(connection), pid);
}

void Listener::Refuse(const std::string& what) {
  Log("refused ", what);
  metrics_.CountError(ErrorKind::kConnection);
}

}  // namespace d4r
