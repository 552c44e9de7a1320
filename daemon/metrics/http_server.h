// Serves /metrics for as long as it lives. Destroying it waits for its threads.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "daemon/metrics/metrics.h"

namespace prometheus {
class Exposer;
}

namespace d4r {

// Whether HOST:PORT can be reached from this machine alone.
bool IsLoopback(std::string_view address);

struct MetricsServer {
  static absl::StatusOr<MetricsServer> Start(const Metrics& metrics, const std::string& host_and_port);

  std::shared_ptr<prometheus::Exposer> exposer;
  std::string address;  // with the real port, since 0 takes any
};

}  // namespace d4r
