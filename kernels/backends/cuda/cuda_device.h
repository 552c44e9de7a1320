// The CUDA back end, on the first GPU that the driver lists ($CUDA_VISIBLE_DEVICES chooses).
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "kernels/device/device.h"

namespace d4r::cuda {

// `target` names a folder of `kernel_dir`; empty: the best one there that the chip runs.
absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const std::filesystem::path& kernel_dir,
                                                   const std::string& target);

}  // namespace d4r::cuda
