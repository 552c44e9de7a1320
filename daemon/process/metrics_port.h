// Where metrics are served over HTTP, which may change while the daemon runs.
#pragma once

#include <string>

#include "daemon/loop/worker.h"
#include "daemon/metrics/http_server.h"

namespace d4r {

// For the loop's thread. It must outlive the tasks that it gives the worker.
class MetricsPort {
 public:
  MetricsPort(Metrics& metrics, Worker& worker) : metrics_(metrics), worker_(worker) {}

  // With the real port. Empty if none is open.
  const std::string& address() const { return address_; }

  // At the start. `wanted` is HOST:PORT, or empty for none.
  absl::Status Open(const std::string& wanted);
  // Later, and on the worker, since closing a port waits for its threads. If the new one cannot be had, the
  // log says so and the old one stays.
  void Move(const std::string& wanted);

 private:
  absl::Status Listen(const std::string& wanted);

  Metrics& metrics_;
  Worker& worker_;
  std::string address_;
  // These two are the worker's after Open.
  std::string asked_;  // as the open port was asked for
  MetricsServer open_;
};

}  // namespace d4r
