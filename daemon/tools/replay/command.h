// d4r-replay: the work of `d4rctl replay` and `d4rctl relations`. It has a process and a device of its own,
// so a kernel that faults takes no game down. d4rctl checks the options.
#pragma once

namespace d4r::replay {

// Returns the exit status.
int RunCommand(int argc, char** argv);

}  // namespace d4r::replay
