#include "daemon/process/metrics_port.h"

#include "daemon/loop/log.h"
#include "proto/base/status.h"

namespace d4r {

absl::Status MetricsPort::Open(const std::string& wanted) {
  D4R_TRY(Listen(wanted));
  asked_ = wanted;
  address_ = open_.address;
  return absl::OkStatus();
}

void MetricsPort::Move(const std::string& wanted) {
  const auto move = [this, wanted] {
    if (wanted == asked_) return open_.address;
    const std::string old = open_.address;
    absl::Status status = Listen(wanted);
    if (status.ok()) {
      asked_ = wanted;
      if (wanted.empty()) Log("metrics are no longer served over HTTP");
    } else {
      Log("warning: ", status.message());
      if (!Listen(old).ok()) asked_.clear();
    }
    return open_.address;
  };
  worker_.Run(move, [this](std::string open) { address_ = std::move(open); });
}

absl::Status MetricsPort::Listen(const std::string& wanted) {
  open_ = {};  // first, since the new address may have the same port
  if (wanted.empty()) return absl::OkStatus();
  D4R_TRY_ASSIGN(open_, MetricsServer::Start(metrics_, wanted));
  Log("metrics are at http://", open_.address, "/metrics");
  if (!IsLoopback(open_.address))
    Log("warning: ", open_.address, " is not loopback: whoever reaches it can read which games you play");
  return absl::OkStatus();
}

}  // namespace d4r
