// Tells programs in a container or sandbox from those that run beside the daemon.
#pragma once

namespace d4r {

// Whether the process that made this connection is in the daemon's mount namespace. A sandbox cannot join
// that, but it can hide or end its process, so whatever is in doubt is false.
bool SharesOurMounts(int connection, int pid);

}  // namespace d4r
