// Variables that could not take effect. A verb gives them a daemon where they do, or refuses them.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace d4r::v1 {
class GetStatusReply;
}  // namespace d4r::v1

namespace d4r::ctl {

// The name of one that this process has for a daemon, and that does not hold in the running one; else empty.
std::string UnmetVariable(const v1::GetStatusReply& status, bool wants_gpu);

// For upscale and bench, which a game's variables must not change.
absl::Status RefuseGameVariables();

// For run, before d4r.ini adds to them. Inside a game, a library could only warn.
absl::Status CheckGameVariables();

}  // namespace d4r::ctl
