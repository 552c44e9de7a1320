// Commands that go to the queue together. Each sees all that came before it, in this batch or an earlier one.
//
// One thread records; then any one may submit and finish. It is free again once Finish has returned.
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "kernels/backends/vulkan/memory.h"

namespace d4r::vulkan {

class Batch {
 public:
  static absl::StatusOr<std::unique_ptr<Batch>> Create(Context& gpu);

  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  bool free() const { return free_; }
  absl::Status Begin();

  // Takes an imported buffer over until the batch ends. Copies and fills do so by themselves.
  void Use(const Place& place);
  // Whole words, with no wait for earlier commands: the one just before must not use them.
  void Store(const Place& to, std::span<const std::byte> bytes);
  void Dispatch(VkPipeline pipeline, VkPipelineLayout layout, DeviceAddress arguments, uint32_t groups_x,
                uint32_t groups_y);
  // Whole words.
  void Zero(const Place& to, size_t bytes);
  void CopyRows(const Place& to, size_t to_pitch, const Place& from, size_t from_pitch, size_t row_bytes,
                size_t rows);
  void Stamp(VkQueryPool query);

  absl::Status End();
  // These two report a failure as the context's loss.
  void Submit();
  // Submits if need be, and waits.
  void Finish();

 private:
  explicit Batch(Context& gpu) : gpu_(gpu) {}

  void WaitForEarlier(VkPipelineStageFlags stage, VkAccessFlags access);
  void PassOwnership(VkBuffer buffer, bool away);

  Context& gpu_;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
  std::vector<VkBuffer> acquired_;
  bool submitted_ = false;
  std::atomic<bool> free_ = true;
};

}  // namespace d4r::vulkan
