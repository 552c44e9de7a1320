#include "client/ctl/cli/interrupt.h"

#include <atomic>
#include <csignal>

namespace d4r::ctl {
namespace {

std::atomic<int> received = 0;

}  // namespace

void DeferInterrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = [](int signal) { received = signal; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

absl::Status CheckInterrupt() {
  return received == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

void EndIfInterrupted() {
  if (received != 0) std::raise(received);
}

}  // namespace d4r::ctl
