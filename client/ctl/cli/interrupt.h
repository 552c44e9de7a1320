// Lets a long verb clean up when it is told to stop.
#pragma once

#include "absl/status/status.h"

namespace d4r::ctl {

// From now on the first SIGINT, SIGTERM or SIGHUP is only recorded; the same signal again ends the program.
void DeferInterrupts();

// Cancelled once such a signal has come.
absl::Status CheckInterrupt();

// Ends the program by the recorded signal, if there is one, so that a calling script stops too.
void EndIfInterrupted();

}  // namespace d4r::ctl
