#include "kernels/backends/vulkan/batch.h"

#include <algorithm>
#include <array>

#include "proto/base/status.h"

namespace d4r::vulkan {
namespace {

constexpr VkPipelineStageFlags kWork = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kAccesses = kWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
constexpr size_t kImagesOfAFrame = 16;
constexpr size_t kRowsAtOnce = 256;

}  // namespace

absl::StatusOr<std::unique_ptr<Batch>> Batch::Create(Context& gpu) {
  const char* const doing = "make a command buffer";
  std::unique_ptr<Batch> batch(new Batch(gpu));
  batch->acquired_.reserve(kImagesOfAFrame);
  const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = gpu.survey().family};
  D4R_TRY(gpu.Check(gpu.CreateCommandPool(gpu.device(), &pool, nullptr, &batch->pool_), doing));
  const VkCommandBufferAllocateInfo one = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = batch->pool_,
                                           .commandBufferCount = 1};
  D4R_TRY(gpu.Check(gpu.AllocateCommandBuffers(gpu.device(), &one, &batch->commands_), doing));
  const VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  D4R_TRY(gpu.Check(gpu.CreateFence(gpu.device(), &fence, nullptr, &batch->fence_), doing));
  return batch;
}

Batch::~Batch() {
  gpu_.DestroyFence(gpu_.device(), fence_, nullptr);
  gpu_.DestroyCommandPool(gpu_.device(), pool_, nullptr);
}

absl::Status Batch::Begin() {
  const char* const doing = "begin a command buffer";
  const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  D4R_TRY(gpu_.Check(gpu_.ResetFences(gpu_.device(), 1, &fence_), doing));
  D4R_TRY(gpu_.Check(gpu_.ResetCommandPool(gpu_.device(), pool_, 0), doing));
  D4R_TRY(gpu_.Check(gpu_.BeginCommandBuffer(commands_, &info), doing));
  acquired_.clear();
  submitted_ = false;
  return absl::OkStatus();
}

void Batch::Use(const Place& place) {
  if (!place.imported || std::ranges::count(acquired_, place.buffer) > 0) return;
  acquired_.push_back(place.buffer);
  PassOwnership(place.buffer, /*away=*/false);
}

void Batch::Store(const Place& to, std::span<const std::byte> bytes) {
  gpu_.CmdUpdateBuffer(commands_, to.buffer, to.offset, bytes.size(), bytes.data());
}

void Batch::Dispatch(VkPipeline pipeline, VkPipelineLayout layout, DeviceAddress arguments, uint32_t groups_x,
                     uint32_t groups_y) {
  WaitForEarlier(kWork, kAccesses);
  gpu_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  gpu_.CmdPushConstants(commands_, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof arguments, &arguments);
  gpu_.CmdDispatch(commands_, groups_x, groups_y, 1);
}

void Batch::Zero(const Place& to, size_t bytes) {
  Use(to);
  WaitForEarlier(kWork, kAccesses);
  gpu_.CmdFillBuffer(commands_, to.buffer, to.offset, bytes, 0);
}

void Batch::CopyRows(const Place& to, size_t to_pitch, const Place& from, size_t from_pitch, size_t row_bytes,
                     size_t rows) {
  Use(to);
  Use(from);
  WaitForEarlier(kWork, kAccesses);
  if (to_pitch == row_bytes && from_pitch == row_bytes) row_bytes *= std::exchange(rows, 1);
  std::array<VkBufferCopy, kRowsAtOnce> regions;
  for (size_t row = 0; row < rows;) {
    uint32_t count = 0;
    for (; count < regions.size() && row < rows; ++count, ++row)
      regions[count] = {from.offset + row * from_pitch, to.offset + row * to_pitch, row_bytes};
    gpu_.CmdCopyBuffer(commands_, from.buffer, to.buffer, count, regions.data());
  }
}

void Batch::Stamp(VkQueryPool query) {
  gpu_.CmdResetQueryPool(commands_, query, 0, 1);
  gpu_.CmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query, 0);
}

absl::Status Batch::End() {
  WaitForEarlier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  for (VkBuffer buffer : acquired_) PassOwnership(buffer, /*away=*/true);
  D4R_TRY(gpu_.Check(gpu_.EndCommandBuffer(commands_), "end a command buffer"));
  free_ = false;
  return absl::OkStatus();
}

void Batch::Submit() { submitted_ = gpu_.Submit(commands_, fence_).ok(); }

void Batch::Finish() {
  if (!submitted_) Submit();
  if (submitted_ && gpu_.Wait(fence_).ok()) free_ = true;
}

void Batch::WaitForEarlier(VkPipelineStageFlags stage, VkAccessFlags access) {
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, access};
  gpu_.CmdPipelineBarrier(commands_, kWork, stage, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

void Batch::PassOwnership(VkBuffer buffer, bool away) {
  const uint32_t ours = gpu_.survey().family;
  const VkBufferMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                         .srcAccessMask = away ? kWrites : 0,
                                         .dstAccessMask = away ? 0 : kAccesses,
                                         .srcQueueFamilyIndex = away ? ours : VK_QUEUE_FAMILY_EXTERNAL,
                                         .dstQueueFamilyIndex = away ? VK_QUEUE_FAMILY_EXTERNAL : ours,
                                         .buffer = buffer,
                                         .size = VK_WHOLE_SIZE};
  gpu_.CmdPipelineBarrier(commands_, kWork, kWork, 0, 0, nullptr, 1, &barrier, 0, nullptr);
}

}  // namespace d4r::vulkan
