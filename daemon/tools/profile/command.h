// d4r-profile, with its winners going to the daemon's tuning cache.
#pragma once

namespace d4r::profile {

// Returns the exit status.
int RunAndKeepWinners(int argc, char** argv);

}  // namespace d4r::profile
