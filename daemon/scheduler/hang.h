// When a frame that has not ended counts as hung.
#pragma once

#include <chrono>

#include "absl/status/status.h"
#include "kernels/device/device.h"

namespace d4r {

// A device that has faulted never reports the end of a frame, so it is asked. A hang is counted in checks,
// not by the clock, which also runs while the daemon is stopped.
inline constexpr std::chrono::milliseconds kCheckInterval(100);

// How often a frame has been found unfinished.
struct FrameChecks {
  int all = 0;
  int since_ready = 0;
};

inline absl::Status CheckForHang(const DeviceInfo& device, bool runs_module, const FrameChecks& checks) {
  // On the CPU, a frame of our own kernels is only slow, and a software driver compiles them in the first.
  const bool on_cpu = !device.is_gpu || device.software_driver;
  if ((!on_cpu || runs_module) && checks.all * kCheckInterval >= std::chrono::seconds(30))
    return absl::DeadlineExceededError("a frame has run for half a minute");
  // A restart is the cure for a module that hangs, and the game waits for it. An eviction looks the same
  // until it has ended, so where there are such, a module gets as long as any frame.
  if (device.is_gpu && !device.may_be_evicted && runs_module &&
      checks.since_ready * kCheckInterval >= std::chrono::seconds(1)) {
    return absl::DeadlineExceededError("a frame has run for a second");
  }
  return absl::OkStatus();
}

}  // namespace d4r
