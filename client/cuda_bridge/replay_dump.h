// Saves what a launch is about to read, in upstream's format (docs/modules.md).
#pragma once

#include "client/cuda_bridge/launch.h"

// Waits for the GPU. A failure is logged, and the launch goes ahead.
void d4r_dump_if_selected(const d4r_launch* launch);
