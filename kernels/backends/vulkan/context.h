// A logical device with its one queue, which every stream shares. For any thread.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "kernels/backends/vulkan/survey.h"

namespace d4r::vulkan {

class Context {
 public:
  // The survey must be of a device that is fit.
  static absl::StatusOr<std::unique_ptr<Context>> Create(const Survey& survey, bool with_matrices);

  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Survey& survey() const { return survey_; }
  VkDevice device() const { return device_; }

  absl::Status Submit(VkCommandBuffer commands, VkFence fence);
  absl::Status Wait(VkFence fence);
  // Ends all work that was submitted, also after a failure.
  void Drain();

  // As vulkan::Check, and notes a loss.
  absl::Status Check(VkResult result, const char* doing);
  // Work that has failed to start or to end leaves every stream in doubt, so the device counts as lost.
  bool lost() const { return loss_ != VK_SUCCESS; }
  absl::Status health() const;

  D4R_VULKAN_DEVICE_CALLS(D4R_VULKAN_DECLARE)  // NOLINT(readability-identifier-naming)

 private:
  explicit Context(Survey survey) : survey_(std::move(survey)) {}

  absl::Status LoseUnlessSuccess(VkResult result);

  const Survey survey_;
  VkDevice device_ = VK_NULL_HANDLE;
  std::mutex queue_mutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::atomic<VkResult> loss_ = VK_SUCCESS;
};

}  // namespace d4r::vulkan
