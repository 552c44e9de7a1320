#include "client/ctl/daemon/daemon.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "client/ctl/cli/console.h"
#include "client/ctl/daemon/control.h"
#include "client/ctl/daemon/variables.h"
#include "nlohmann/json.hpp"
#include "proto/clip/errors.h"
#include "proto/d4r.pb.h"

namespace d4r::ctl {

absl::StatusOr<Daemon> Daemon::FindOrStart(const std::string& backend) {
  Daemon daemon;
  D4R_TRY_ASSIGN(daemon.socket_dir_, DefaultSocketDir());
  const absl::StatusOr<std::string> unmet = daemon.Identify(/*wants_gpu=*/backend != "cpu");
  if (absl::IsNotFound(unmet.status())) return StartPrivate(backend);
  D4R_TRY(unmet.status());
  if (backend != "auto" && backend != daemon.device_.backend) {
    Note(absl::StrCat("the running daemon uses the ", daemon.device_.backend,
                      " back end; starting a private one on ", backend));
  } else if (!unmet->empty()) {
    Note(absl::StrCat(*unmet, " does not hold in the running daemon; starting a private one"));
  } else {
    return daemon;
  }
  return StartPrivate(backend);
}

absl::StatusOr<Daemon> Daemon::ForMeasuring(const Arguments& arguments) {
  D4R_TRY(RefuseGameVariables());
  const std::string file = arguments.Get("weights");
  if (std::error_code ignored; !file.empty() && !std::filesystem::is_regular_file(file, ignored))
    return clip::Invalid(file, ": there is no such file; --weights takes one, such as runs/k/k.safetensors");
  D4R_TRY_ASSIGN(Daemon daemon, FindOrStart(arguments.Get("backend", "auto")));
  if (file.empty()) return daemon;
  // The user's games keep their weights. The back end stays theirs, so that the figures compare.
  if (!daemon.is_private()) {
    D4R_TRY_ASSIGN(daemon, StartPrivate(daemon.device().backend));
  }
  D4R_TRY(daemon.Explain(daemon.LoadWeights(file, arguments.Get("engine"))));
  return daemon;
}

absl::Status Daemon::LoadWeights(const std::string& file, const std::string& engine) {
  v1::CheckModuleRequest request;
  std::error_code ignored;
  request.set_folder(std::filesystem::canonical(file, ignored).string());
  request.set_load(true);
  v1::CheckModuleReply reply;
  D4R_TRY(clip::At("--weights", CheckModule(socket_dir_, request, reply)));
  if (!reply.passed()) {
    // The private daemon is of this release, so its report has that form.
    const nlohmann::json report = nlohmann::json::parse(reply.report());
    return clip::Invalid(report.at("steps").back().at("detail").get<std::string>());
  }
  engine_ = reply.loaded().engine();
  if (engine.empty() || absl::EqualsIgnoreCase(engine, engine_)) return absl::OkStatus();
  return clip::Invalid(file, ": holds engine \"", engine_, "\", and --engine names ", engine);
}

absl::StatusOr<Daemon> Daemon::StartPrivate(const std::string& backend) {
  Daemon daemon;
  D4R_TRY_ASSIGN(daemon.private_, PrivateDaemon::Start(backend));
  daemon.socket_dir_ = daemon.private_->socket_dir();
  D4R_TRY(daemon.Explain(daemon.Identify(/*wants_gpu=*/false).status()));
  return daemon;
}

absl::StatusOr<int64_t> Daemon::MemoryInUse() const {
  v1::GetStatusReply status;
  D4R_TRY(GetStatus(socket_dir_, status));
  return static_cast<int64_t>(status.memory_in_use_bytes());
}

absl::StatusOr<bool> Daemon::NeedsGuides(const std::string& engine) const {
  v1::ListEnginesReply list;
  D4R_TRY(ListEngines(socket_dir_, list));
  const std::string& name = engine.empty() ? engine_ : engine;
  return std::ranges::any_of(list.engines(), [&](const v1::Engine& listed) {
    return listed.needs_guides() &&
           (name.empty() ? listed.is_default() : absl::EqualsIgnoreCase(listed.name(), name));
  });
}

absl::Status Daemon::Explain(const absl::Status& status) {
  const std::string obituary = status.ok() || !private_ ? "" : private_->Obituary();
  return obituary.empty() ? status
                          : absl::Status(status.code(), absl::StrCat(status.message(), "\n", obituary));
}

absl::StatusOr<std::string> Daemon::Identify(bool wants_gpu) {
  v1::GetStatusReply status;
  D4R_TRY(GetStatus(socket_dir_, status));
  const v1::Device& device = status.device();
  device_ = {device.backend(), device.name(), device.target(), device.pci_address(), device.is_gpu()};
  return UnmetVariable(status, wants_gpu);
}

}  // namespace d4r::ctl
