// Runs d4r-profile for other verbs.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "client/ctl/daemon/daemon.h"

namespace d4r::ctl {

// Puts the best tiles for the engines' layers at `output`, a WxH, into the tuning cache of that GPU.
absl::Status TuneEngines(const DeviceInfo& device, const std::string& output);

}  // namespace d4r::ctl
