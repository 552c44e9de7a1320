#include "daemon/process/service_manager.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <optional>

#include "absl/strings/numbers.h"
#include "daemon/loop/log.h"
#include "daemon/loop/unique_fd.h"
#include "proto/base/status.h"

namespace d4r {
namespace {

using std::chrono::microseconds;

constexpr microseconds kOpenTimeout = std::chrono::minutes(10);  // TimeoutStartSec of d4rd.service
constexpr int kBeatsPerTimeout = 3;
constexpr size_t kMaxNameBytes = 200;
constexpr int kFirstPassedFd = 3;

// Absent unless the variable holds a number.
std::optional<int64_t> NumberIn(const char* variable) {
  const char* text = std::getenv(variable);
  int64_t number = 0;
  if (text == nullptr || !absl::SimpleAtoi(text, &number)) return std::nullopt;
  return number;
}

void Notify(const std::string& state) {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view name = variable == nullptr ? "" : variable;
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (!(name.starts_with('/') || name.starts_with('@')) || name.size() >= sizeof address.sun_path) return;
  name.copy(address.sun_path, name.size());
  if (name.starts_with('@')) address.sun_path[0] = 0;  // an abstract name
  const UniqueFd fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  TEMP_FAILURE_RETRY(sendto(fd.get(), state.data(), state.size(), MSG_NOSIGNAL,
                            reinterpret_cast<const sockaddr*>(&address),
                            offsetof(sockaddr_un, sun_path) + name.size()));
}

// Zero without a watchdog.
microseconds WatchdogTimeout() {
  if (NumberIn("WATCHDOG_PID").value_or(getpid()) != getpid()) return {};
  return microseconds(std::max<int64_t>(NumberIn("WATCHDOG_USEC").value_or(0), 0));
}

void SetWatchdog(microseconds timeout) { Notify(absl::StrCat("WATCHDOG_USEC=", timeout.count())); }

}  // namespace

absl::StatusOr<std::vector<int>> PassedSockets() {
  const int64_t count = NumberIn("LISTEN_PID") == getpid() ? NumberIn("LISTEN_FDS").value_or(0) : 0;
  std::vector<int> sockets;
  for (int fd = kFirstPassedFd; std::ssize(sockets) < count; ++fd) {
    if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0)
      return absl::ErrnoToStatus(errno, "cannot take the sockets of LISTEN_FDS");
    sockets.push_back(fd);
  }
  return sockets;
}

bool HasServiceManager() { return std::getenv("NOTIFY_SOCKET") != nullptr; }

void NotifyOpeningDevice() {
  Notify("STATUS=Opening the device");
  if (const microseconds timeout = WatchdogTimeout(); timeout.count() > 0) {
    SetWatchdog(std::max(timeout, kOpenTimeout));
  }
}

void NotifyStopping() { Notify("STOPPING=1"); }

absl::StatusOr<std::unique_ptr<Heartbeat>> Heartbeat::Start(Loop& loop, const std::string& device_name) {
  auto heartbeat = std::make_unique<Heartbeat>();
  if (const microseconds timeout = WatchdogTimeout(); timeout.count() > 0) {
    D4R_TRY_ASSIGN(heartbeat->timer_, Timer::Create(loop, [self = heartbeat.get()] { self->Beat(); }));
    heartbeat->interval_ = timeout / kBeatsPerTimeout;
    heartbeat->timer_->Start(heartbeat->interval_);
    SetWatchdog(timeout);
  }
  Notify(absl::StrCat("READY=1\nSTATUS=Serving on ", Printable(device_name, kMaxNameBytes)));
  return heartbeat;
}

void Heartbeat::Beat() {
  Notify("WATCHDOG=1");
  timer_->Start(interval_);
}

}  // namespace d4r
