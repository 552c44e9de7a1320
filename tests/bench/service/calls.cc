#include "tests/bench/service/calls.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/ctl/daemon/control.h"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {

absl::StatusOr<Server> AskServer(const std::string& socket_dir) {
  v1::GetStatusReply status;
  D4R_TRY(GetStatus(socket_dir, status));
  v1::ListEnginesReply list;
  D4R_TRY(ListEngines(socket_dir, list));
  const v1::Device& device = status.device();
  Server server = {
      .socket_dir = socket_dir,
      .device = {device.backend(), device.name(), device.target(), device.pci_address(), device.is_gpu()},
      .pid = static_cast<pid_t>(status.pid()),
      .metrics_address = status.metrics_address(),
      .clients = status.clients_size(),
      .memory_in_use = static_cast<int64_t>(status.memory_in_use_bytes())};
  for (const v1::Engine& engine : list.engines())
    server.engines.push_back({engine.name(), engine.needs_guides()});
  if (list.withheld().empty()) return server;
  return absl::FailedPreconditionError(
      absl::StrCat("engine ", list.withheld(0).name(), " is withheld: ", list.withheld(0).reason()));
}

absl::StatusOr<bool> SwitchEngine(const std::string& socket_dir, const std::string& engine, pid_t pid) {
  uint64_t client = 0;
  if (pid != 0) {
    v1::GetStatusReply status;
    D4R_TRY(GetStatus(socket_dir, status));
    for (const v1::ClientStatus& listed : status.clients()) {
      if (static_cast<pid_t>(listed.pid()) == pid) client = listed.id();
    }
    if (client == 0) return false;
  }
  v1::UseEngineReply reply;
  const absl::Status status = UseEngine(socket_dir, engine, client, reply);
  for (const char* cause : {"there is no client", "there is no view", "has sent no frame yet"}) {
    if (absl::StrContains(status.message(), cause)) return false;
  }
  D4R_TRY(status);
  return true;
}

absl::Status LoadModule(const std::string& socket_dir, const std::string& folder, bool allow_inexact) {
  v1::CheckModuleRequest request;
  request.set_folder(folder);
  request.set_allow_inexact(allow_inexact);
  request.set_timeout_seconds(600);  // the clients keep the machine busy
  request.set_load(true);
  v1::CheckModuleReply reply;
  D4R_TRY(CheckModule(socket_dir, request, reply));
  return reply.has_loaded() ? absl::OkStatus() : clip::Invalid("the module is refused: ", reply.report());
}

absl::StatusOr<int64_t> RollBackModules(const std::string& socket_dir) {
  v1::RollBackModuleReply reply;
  D4R_TRY(RollBackModule(socket_dir, /*all=*/true, reply));
  int64_t frames = 0;
  for (const v1::Module& removed : reply.removed()) frames += static_cast<int64_t>(removed.frames());
  return frames;
}

}  // namespace d4r::ctl
