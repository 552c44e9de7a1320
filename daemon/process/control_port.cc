#include "daemon/process/control_port.h"

#include <fcntl.h>

#include <algorithm>

#include "daemon/loop/log.h"
#include "proto/base/status.h"

namespace d4r {

absl::StatusOr<std::unique_ptr<ControlPort>> ControlPort::Create(const Context& context) {
  std::unique_ptr<ControlPort> port(new ControlPort(context));
  D4R_TRY_ASSIGN(port->linger_,
                 Timer::Create(context.loop, [self = port.get()] { self->StopServerIfUnused(); }));
  return port;
}

void ControlPort::Serve(UniqueFd connection, int pid) {
  const size_t own = std::ranges::count(connections_, pid, &Watched::pid);
  if (pid != 0 && own >= context_.limits.control_connections_of_a_process) {
    Log("refused a control connection: process ", pid, " has ", own, " open");
    context_.metrics.CountError(ErrorKind::kConnection);
    return;
  }
  UniqueFd copy(fcntl(connection.get(), F_DUPFD_CLOEXEC, 0));
  if (!copy.valid() || connections_.size() >= context_.limits.control_connections) {
    Log("refused a control connection: ", connections_.size(), " are open");
    context_.metrics.CountError(ErrorKind::kConnection);
    return;
  }
  const auto watched = connections_.insert(connections_.end(), {.copy = std::move(copy), .pid = pid});
  watched->hang_up = Handle::OnHangUp(context_.loop, watched->copy.get(), [this, watched] {
    connections_.erase(watched);
    if (connections_.empty()) linger_->Start(context_.limits.control_linger);
  });

  if (server_) return server_->Serve(std::move(connection));
  awaiting_server_.push_back(std::move(connection));
  if (awaiting_server_.size() == 1) StartServer();
}

void ControlPort::RefuseCalls() {
  refusing_ = true;
  if (server_) server_->RefuseCalls();
}

void ControlPort::StartServer() {
  context_.worker.Run(
      [this] {
        return ControlServer::Create(context_.loop, context_.service, context_.metrics, context_.limits,
                                     context_.callers);
      },
      [this](absl::StatusOr<std::unique_ptr<ControlServer>> server) {
        std::vector<UniqueFd> waiting = std::exchange(awaiting_server_, {});
        if (!server.ok()) {
          Log("refused a control connection: ", server.status().message());
          context_.metrics.CountError(ErrorKind::kConnection);
        }
        if (!server.ok() || refusing_) return connections_.clear();
        server_ = *std::move(server);
        for (UniqueFd& connection : waiting) server_->Serve(std::move(connection));
        if (connections_.empty()) linger_->Start(context_.limits.control_linger);
      });
}

void ControlPort::StopServerIfUnused() {
  if (!server_ || !connections_.empty()) return;
  if (server_->RefuseCallsIfIdle()) {
    context_.worker.Run([server = std::move(server_)]() mutable { server.reset(); });
  } else {
    linger_->Start(context_.limits.control_linger);
  }
}

}  // namespace d4r
