// The stream of a host device: a bounded queue and the thread that drains it.
#pragma once

#include <functional>
#include <memory>

#include "kernels/device/device.h"

namespace d4r {

struct HostOpHandlers {
  std::function<absl::Status(const Op&)> check;  // on the enqueuing thread
  // On the stream's thread. The kernel is null for the device's own.
  std::function<void(const Op&, const LoadedKernel*)> run;
  // Optional; on the stream's thread. While it says so, commands are dropped, so that no word or notification
  // vouches for work that has failed.
  std::function<bool()> has_failed;
};

std::unique_ptr<Stream> MakeHostStream(HostOpHandlers handlers);
std::unique_ptr<Event> MakeHostEvent();

}  // namespace d4r
