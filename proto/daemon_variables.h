// Variables that a daemon reads as it starts, and that shape what it serves. Its status gives their values,
// so that d4rctl can tell whether those of its own caller hold there. The data folder and the GPU have
// fields.
#pragma once

namespace d4r {

inline constexpr const char* kDaemonVariables[] = {"D4R_CONFIG",         "D4R_NO_CONFIG",   "D4R_DLSS_PRESET",
                                                   "D4R_MODULES",        "D4R_HIP_LIBRARY", "D4R_ROCM_DIR",
                                                   "D4R_VULKAN_MATRICES"};

}  // namespace d4r
