#include "kernels/backends/vulkan/context.h"

#include <vector>

#include "proto/base/status.h"

namespace d4r::vulkan {

absl::StatusOr<std::unique_ptr<Context>> Context::Create(const Survey& survey, bool with_matrices) {
  std::vector<const char*> extensions;
  if (survey.imports) extensions.push_back(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  if (with_matrices) extensions.push_back(kMatrixExtension);
  Features features = FeaturesInUse(with_matrices);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = survey.family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = features.Chain(with_matrices),
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                   .ppEnabledExtensionNames = extensions.data()};
  const Instance& instance = *survey.instance;
  VkDevice device = VK_NULL_HANDLE;
  D4R_TRY(vulkan::Check(instance.CreateDevice(survey.physical, &info, nullptr, &device), "open the GPU"));

  std::unique_ptr<Context> context(new Context(survey));
  context->device_ = device;
#define D4R_RESOLVE(name) \
  context->name = reinterpret_cast<PFN_vk##name>(instance.GetDeviceProcAddr(device, "vk" #name));
  D4R_VULKAN_DEVICE_CALLS(D4R_RESOLVE)
#undef D4R_RESOLVE
  context->GetDeviceQueue(device, survey.family, 0, &context->queue_);
  return context;
}

Context::~Context() { DestroyDevice(device_, nullptr); }

absl::Status Context::Submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info = {
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const std::scoped_lock lock(queue_mutex_);
  return lost() ? health() : LoseUnlessSuccess(QueueSubmit(queue_, 1, &info, fence));
}

// The kernel's driver ends work that hangs, so this needs no deadline.
absl::Status Context::Wait(VkFence fence) {
  return LoseUnlessSuccess(WaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX));
}

void Context::Drain() {
  const std::scoped_lock lock(queue_mutex_);
  QueueWaitIdle(queue_);
}

absl::Status Context::Check(VkResult result, const char* doing) {
  if (result == VK_ERROR_DEVICE_LOST) loss_ = result;
  return vulkan::Check(result, doing);
}

absl::Status Context::health() const {
  return lost() ? absl::InternalError(vulkan::Check(loss_, "run the GPU's work").message())
                : absl::OkStatus();
}

absl::Status Context::LoseUnlessSuccess(VkResult result) {
  if (result != VK_SUCCESS) loss_ = result;
  return health();
}

}  // namespace d4r::vulkan
