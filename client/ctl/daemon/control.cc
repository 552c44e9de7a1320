#include "client/ctl/daemon/control.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel_posix.h>

#include <cerrno>
#include <chrono>
#include <climits>
#include <cstring>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "proto/d4r.grpc.pb.h"
#include "proto/sockets.h"

namespace d4r::ctl {
namespace {

constexpr std::chrono::seconds kDeadline(10);

// Of a daemon that answers on its control socket.
absl::Status NoTrustedSocket(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_symlink(path, ignored)) {
    return absl::UnimplementedError(absl::StrCat(
        "there is no ", path, ", which modules and captures need; update and restart d4rd, or see its log"));
  }
  return absl::PermissionDeniedError(
      absl::StrCat("modules and captures need ", path,
                   ", which leads nowhere from a container or sandbox; run this where d4rd runs"));
}

absl::Status TooOld(const std::string& place) {
  return absl::UnimplementedError(absl::StrCat("the daemon at ", place, " is too old for this; update d4rd"));
}

template <typename Request, typename Reply>
absl::Status Call(const std::string& socket_dir,
                  grpc::Status (v1::Control::Stub::*method)(grpc::ClientContext*, const Request&, Reply*),
                  Reply& reply, const Request& request = {}, std::chrono::seconds deadline = kDeadline,
                  bool trusted = false) {
  const char* name = trusted ? D4R_TRUSTED_SOCKET : D4R_CONTROL_SOCKET;
  const int socket = d4r_socket_connect(socket_dir.c_str(), name);
  const int error = errno;
  const std::string path = absl::StrCat(socket_dir, "/", name);
  if (socket < 0 && (error == ENOENT || error == ECONNREFUSED)) {
    if (trusted) return NoTrustedSocket(path);
    return absl::NotFoundError(
        absl::StrCat("no daemon is running at ", path, "; start d4rd, or set D4R_SOCKET_DIR to its folder"));
  }
  if (socket < 0) {
    return absl::UnavailableError(
        absl::StrCat("cannot connect to ", path, ": ",
                     error == EPERM ? "it belongs to another user" : std::strerror(error)));
  }
  v1::Control::Stub stub(grpc::CreateInsecureChannelFromFd("d4rd", socket));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + deadline);
  const grpc::Status status = (stub.*method)(&context, request, &reply);
  if (status.ok()) return absl::OkStatus();
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    return absl::DeadlineExceededError(
        absl::StrCat("the daemon at ", path, " did not answer in ", deadline.count(), " s"));
  }
  // gRPC reports a broken connection as UNAVAILABLE, and a call that the daemon lacks with no message.
  const bool refused =
      status.error_code() != grpc::StatusCode::UNAVAILABLE && !status.error_message().empty();
  if (refused) return absl::UnknownError(status.error_message());
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED) return TooOld(path);
  return absl::UnavailableError(absl::StrCat("the daemon at ", path, " failed: ", status.error_message()));
}

// For calls that load code or capture a game. The first call also has systemd start an absent daemon.
template <typename Method, typename Request, typename Reply>
absl::Status CallTrusted(const std::string& socket_dir, Method method, Reply& reply, const Request& request,
                         std::chrono::seconds deadline) {
  v1::GetStatusReply ignored;
  if (absl::Status running = GetStatus(socket_dir, ignored); !running.ok()) return running;
  return Call(socket_dir, method, reply, request, deadline, /*trusted=*/true);
}

}  // namespace

absl::StatusOr<std::string> DefaultSocketDir() {
  char dir[PATH_MAX];
  if (d4r_socket_dir(dir, sizeof(dir)) == 0) return dir;
  return absl::InvalidArgumentError("the socket folder's name is too long; check D4R_SOCKET_DIR");
}

absl::Status GetStatus(const std::string& socket_dir, v1::GetStatusReply& reply) {
  return Call(socket_dir, &v1::Control::Stub::GetStatus, reply);
}

absl::Status ListEngines(const std::string& socket_dir, v1::ListEnginesReply& reply) {
  return Call(socket_dir, &v1::Control::Stub::ListEngines, reply);
}

absl::Status GetMetricsText(const std::string& socket_dir, v1::GetMetricsReply& reply) {
  return Call(socket_dir, &v1::Control::Stub::GetMetrics, reply);
}

absl::Status GetMetricSamples(const std::string& socket_dir, v1::GetMetricsReply& reply) {
  v1::GetMetricsRequest request;
  request.set_as_samples(true);
  const absl::Status status = Call(socket_dir, &v1::Control::Stub::GetMetrics, reply, request);
  return status.ok() && reply.samples().empty() ? TooOld(socket_dir) : status;
}

// The daemon bounds each wait for a frame. What is left is the disk's time.
absl::Status Capture(const std::string& socket_dir, const v1::CaptureRequest& request,
                     v1::CaptureReply& reply) {
  return CallTrusted(socket_dir, &v1::Control::Stub::Capture, reply, request, std::chrono::hours(1));
}

absl::Status Warm(const std::string& socket_dir, const v1::WarmRequest& request, v1::WarmReply& reply) {
  return Call(socket_dir, &v1::Control::Stub::Warm, reply, request, std::chrono::minutes(1));
}

absl::Status UseEngine(const std::string& socket_dir, const std::string& engine, uint64_t client,
                       v1::UseEngineReply& reply) {
  v1::UseEngineRequest request;
  // A protobuf string must be UTF-8, and every engine's name is ASCII.
  request.set_engine(absl::CHexEscape(engine));
  request.set_client(client);
  return Call(socket_dir, &v1::Control::Stub::UseEngine, reply, request);
}

absl::Status SetDisplay(const std::string& socket_dir, const v1::SetDisplayRequest& request,
                        v1::SetDisplayReply& reply) {
  return Call(socket_dir, &v1::Control::Stub::SetDisplay, reply, request);
}

absl::Status CheckModule(const std::string& socket_dir, const v1::CheckModuleRequest& request,
                         v1::CheckModuleReply& reply) {
  // The daemon ends a check at its limit, and another may be ahead of this one.
  constexpr std::chrono::seconds kLongestDefault(900);
  return CallTrusted(socket_dir, &v1::Control::Stub::CheckModule, reply, request,
                     std::chrono::seconds(request.timeout_seconds()) + 2 * kLongestDefault);
}

absl::Status ListModules(const std::string& socket_dir, v1::ListModulesReply& reply) {
  return Call(socket_dir, &v1::Control::Stub::ListModules, reply);
}

absl::Status RollBackModule(const std::string& socket_dir, bool all, v1::RollBackModuleReply& reply) {
  v1::RollBackModuleRequest request;
  request.set_all(all);
  return Call(socket_dir, &v1::Control::Stub::RollBackModule, reply, request);
}

}  // namespace d4r::ctl
