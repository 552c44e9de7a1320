#include "daemon/process/metrics_port.h"

#include "daemon/loop/log.h"
#include "proto/base/status.h"

namespace d4r {

absl::Status MetricsPort::Open(const std::string& wanted) {
  D4R_TRY(Listen(wanted));
  asked_ = wanted;
  address_ = open_;
  return absl::OkStatus();
}

void MetricsPort::Move(const std::string& wanted) {
  const auto move = [this, wanted] {
    if (wanted == asked_) return open_;
    const std::string old = open_;
    absl::Status status = Listen(wanted);
    if (status.ok()) {
      asked_ = wanted;
      if (wanted.empty()) Log("metrics are no longer served over HTTP");
    } else {
      Log("warning: ", status.message());
      if (!Listen(old).ok()) asked_.clear();
    }
    return open_;
  };
  worker_.Run(move, [this](std::string open) { address_ = std::move(open); });
}

absl::Status MetricsPort::Listen(const std::string& wanted) {
  metrics_.StopListening();  // first, since the new address may have the same port
  open_.clear();
  if (wanted.empty()) return absl::OkStatus();
  D4R_TRY_ASSIGN(open_, metrics_.Listen(wanted));
  Log("metrics are at http://", open_, "/metrics");
  if (!IsLoopback(open_))
    Log("warning: ", open_, " is not loopback: whoever reaches it can read which games you play");
  return absl::OkStatus();
}

}  // namespace d4r
