// Vulkan's loader, found at run time so that d4r starts without it, and an instance.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/backends/vulkan/api.h"

namespace d4r::vulkan {

// ResourceExhausted for a lack of memory, else Internal. `doing` completes "cannot ...".
absl::Status Check(VkResult result, const char* doing);

struct Instance {
  static absl::StatusOr<std::shared_ptr<const Instance>> Create();

  Instance() = default;
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  VkInstance handle = VK_NULL_HANDLE;
  D4R_VULKAN_INSTANCE_CALLS(D4R_VULKAN_DECLARE)   // NOLINT(readability-identifier-naming)
  ListMatrixShapes list_matrix_shapes = nullptr;  // may stay null
};

}  // namespace d4r::vulkan
