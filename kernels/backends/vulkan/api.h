// Vulkan's types, and the calls that the back end makes. It links no loader: instance.h opens one.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#define D4R_VULKAN_INSTANCE_CALLS(X)           \
  X(CreateDevice)                              \
  X(DestroyInstance)                           \
  X(EnumerateDeviceExtensionProperties)        \
  X(EnumeratePhysicalDevices)                  \
  X(GetDeviceProcAddr)                         \
  X(GetPhysicalDeviceExternalBufferProperties) \
  X(GetPhysicalDeviceFeatures2)                \
  X(GetPhysicalDeviceMemoryProperties)         \
  X(GetPhysicalDeviceProperties)               \
  X(GetPhysicalDeviceProperties2)              \
  X(GetPhysicalDeviceQueueFamilyProperties)

#define D4R_VULKAN_DEVICE_CALLS(X) \
  X(AllocateCommandBuffers)        \
  X(AllocateMemory)                \
  X(BeginCommandBuffer)            \
  X(BindBufferMemory)              \
  X(CmdBindPipeline)               \
  X(CmdCopyBuffer)                 \
  X(CmdDispatch)                   \
  X(CmdFillBuffer)                 \
  X(CmdPipelineBarrier)            \
  X(CmdPushConstants)              \
  X(CmdResetQueryPool)             \
  X(CmdUpdateBuffer)               \
  X(CmdWriteTimestamp)             \
  X(CreateBuffer)                  \
  X(CreateCommandPool)             \
  X(CreateComputePipelines)        \
  X(CreateFence)                   \
  X(CreatePipelineCache)           \
  X(CreatePipelineLayout)          \
  X(CreateQueryPool)               \
  X(CreateShaderModule)            \
  X(DestroyBuffer)                 \
  X(DestroyCommandPool)            \
  X(DestroyDevice)                 \
  X(DestroyFence)                  \
  X(DestroyPipeline)               \
  X(DestroyPipelineCache)          \
  X(DestroyPipelineLayout)         \
  X(DestroyQueryPool)              \
  X(DestroyShaderModule)           \
  X(EndCommandBuffer)              \
  X(FreeMemory)                    \
  X(GetBufferDeviceAddress)        \
  X(GetBufferMemoryRequirements)   \
  X(GetDeviceQueue)                \
  X(GetPipelineCacheData)          \
  X(GetQueryPoolResults)           \
  X(MapMemory)                     \
  X(QueueSubmit)                   \
  X(QueueWaitIdle)                 \
  X(ResetCommandPool)              \
  X(ResetFences)                   \
  X(WaitForFences)

#define D4R_VULKAN_DECLARE(name) PFN_vk##name name = nullptr;

namespace d4r::vulkan {

// VK_KHR_cooperative_matrix, which Debian 12's headers lack.
inline constexpr char kMatrixExtension[] = "VK_KHR_cooperative_matrix";

struct MatrixFeatures {
  uint32_t structure_type = 1000506000;
  void* next = nullptr;
  VkBool32 cooperative_matrix = VK_FALSE;
  VkBool32 robust_access = VK_FALSE;
};

struct MatrixShape {
  static constexpr uint32_t kFloat16 = 0, kSubgroupScope = 3;

  uint32_t structure_type = 1000506001;
  void* next = nullptr;
  uint32_t m = 0, n = 0, k = 0;
  uint32_t a_type = 0, b_type = 0, c_type = 0, result_type = 0;
  VkBool32 saturates = VK_FALSE;
  uint32_t scope = 0;
};

using ListMatrixShapes = VkResult(VKAPI_PTR*)(VkPhysicalDevice, uint32_t* count, MatrixShape* shapes);

}  // namespace d4r::vulkan
