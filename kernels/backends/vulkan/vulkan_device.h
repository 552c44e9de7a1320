// The Vulkan back end, which serves engine Q on any GPU with halves.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/backends/gpu/choice.h"

namespace d4r::vulkan {

struct Options {
  // "halves" or "matrices". Empty: matrices where the GPU has them, unless $D4R_VULKAN_MATRICES is "off".
  std::string target;
  std::filesystem::path cache_dir;  // may be empty
  bool software_allowed = false;
};

absl::StatusOr<std::vector<gpu::Candidate>> ListGpus(const Options& options);

}  // namespace d4r::vulkan
