// The self-test of one engine, in this process, which a faulty GPU may therefore hang or kill.
#pragma once

#include <filesystem>

#include "daemon/selftest/verdict.h"

namespace d4r {

// Launches are compared with the plain reference. A GPU's pictures are compared with the CPU back end's, and
// those with the reference's. The large frame has `large_lines`, or is halved until the device has room for
// it.
Verdict CheckEngine(const EngineInfo& info, Device& device, const std::filesystem::path& weights_dir,
                    int large_lines);

}  // namespace d4r
