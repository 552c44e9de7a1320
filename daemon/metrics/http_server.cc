#include "daemon/metrics/http_server.h"

#include <arpa/inet.h>
#include <prometheus/exposer.h>

#include <exception>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace d4r {
namespace {

// A connection holds a thread of the HTTP server until it has sent its request.
constexpr char kServerThreads[] = "32";
constexpr char kRequestTimeoutMs[] = "1000";

}  // namespace

bool IsLoopback(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr ipv4 = {};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

absl::StatusOr<MetricsServer> MetricsServer::Start(const Metrics& metrics, const std::string& host_and_port) {
  // The server would take a bare port to mean every interface, and a comma to start another address.
  const size_t colon = host_and_port.rfind(':');
  uint32_t port = 0;
  if (colon == std::string::npos || colon == 0 || host_and_port.find_first_of(", ") != std::string::npos ||
      !absl::SimpleAtoi(host_and_port.substr(colon + 1), &port) || port > UINT16_MAX) {
    return absl::InvalidArgumentError(
        absl::StrCat("metrics address \"", host_and_port, "\" is not HOST:PORT, such as 127.0.0.1:9464"));
  }
  MetricsServer server;
  try {
    server.exposer = std::make_shared<prometheus::Exposer>(
        std::vector<std::string>{"listening_ports", host_and_port, "num_threads", kServerThreads,
                                 "request_timeout_ms", kRequestTimeoutMs});
  } catch (const std::exception&) {
    return absl::UnavailableError(
        absl::StrCat("cannot serve metrics on ", host_and_port,
                     ": the port is taken or not permitted, or the host is not ours"));
  }
  server.exposer->RegisterCollectable(metrics.collectable());
  server.address =
      absl::StrCat(host_and_port.substr(0, colon + 1), server.exposer->GetListeningPorts().front());
  return server;
}

}  // namespace d4r
