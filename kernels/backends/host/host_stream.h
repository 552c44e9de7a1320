// The stream of a host device: a bounded queue and the thread that drains it.
#pragma once

#include <functional>
#include <memory>

#include "kernels/device/device.h"

namespace d4r {

struct HostOpHandlers {
  std::function<absl::Status(const Op&)> check;  // on the enqueuing thread
  std::function<void(const Op&)> run;            // on the stream's thread
};

std::unique_ptr<Stream> MakeHostStream(HostOpHandlers handlers);
std::unique_ptr<Event> MakeHostEvent();

}  // namespace d4r
