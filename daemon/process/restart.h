// Starts the daemon afresh after a fault, with the same process id and arguments.
#pragma once

#include <string>

namespace d4r {

// For the main thread, before any other call here.
void PrepareRestart();

// A fault in a module's kernel takes the GPU's context with it, and on the CPU the process. So from now on a
// crash restarts the program, after adding its cause to the module record. The new one has loaded no module,
// and so cannot loop. For the main thread.
void ArmRestart(const std::string& record);

// For a daemon that is to quit.
void DisarmRestart();

// For a fault that the daemon has noticed. Returns if it is not armed, or if the restart fails.
void RestartIfArmed(const char* cause);

// For a lost device. Returns if systemd or the program that owns this daemon will see to its exit, if the
// device keeps being lost, or if the restart fails.
void RestartIfUnwatched(const std::string& cause);

}  // namespace d4r
