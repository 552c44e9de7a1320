// The daemon's control calls. Each has a connection of its own and a deadline. NotFound means that no daemon
// listens in `socket_dir`.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace d4r::v1 {
class CheckModuleReply;
class CheckModuleRequest;
class ListModulesReply;
class RollBackModuleReply;
class GetStatusReply;
class ListEnginesReply;
class GetMetricsReply;
class UseEngineReply;
class SetDisplayRequest;
class SetDisplayReply;
class CaptureRequest;
class CaptureReply;
class WarmRequest;
class WarmReply;
}  // namespace d4r::v1

namespace d4r::ctl {

// Where the user's own daemon listens.
absl::StatusOr<std::string> DefaultSocketDir();

absl::Status GetStatus(const std::string& socket_dir, v1::GetStatusReply& reply);
absl::Status ListEngines(const std::string& socket_dir, v1::ListEnginesReply& reply);
absl::Status GetMetricsText(const std::string& socket_dir, v1::GetMetricsReply& reply);
absl::Status GetMetricSamples(const std::string& socket_dir, v1::GetMetricsReply& reply);
absl::Status Capture(const std::string& socket_dir, const v1::CaptureRequest& request,
                     v1::CaptureReply& reply);
absl::Status Warm(const std::string& socket_dir, const v1::WarmRequest& request, v1::WarmReply& reply);
// `client` 0 is every client.
absl::Status UseEngine(const std::string& socket_dir, const std::string& engine, uint64_t client,
                       v1::UseEngineReply& reply);
absl::Status SetDisplay(const std::string& socket_dir, const v1::SetDisplayRequest& request,
                        v1::SetDisplayReply& reply);
absl::Status CheckModule(const std::string& socket_dir, const v1::CheckModuleRequest& request,
                         v1::CheckModuleReply& reply);
absl::Status ListModules(const std::string& socket_dir, v1::ListModulesReply& reply);
absl::Status RollBackModule(const std::string& socket_dir, bool all, v1::RollBackModuleReply& reply);

}  // namespace d4r::ctl
