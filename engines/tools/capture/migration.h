// Brings a launch of version 1, which release 0.1 wrote, to today's ops. Their mathematics is today's too, so
// a replay reports where it differs from what was recorded.
#pragma once

#include "engines/tools/capture/launch.h"

namespace d4r::capture {

// Appends the fields that the kernel's op has gained, as zeros.
void MigrateArguments(Dump& dump);

// Gives the op, whose fields have been checked, the memory that it has gained.
void MigrateMemory(Launch& launch);

}  // namespace d4r::capture
