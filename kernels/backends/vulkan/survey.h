// What a physical device has, and whether that is enough for the shaders.
#pragma once

#include <memory>
#include <string>

#include "kernels/backends/vulkan/instance.h"
#include "kernels/backends/vulkan/shaders/shaders.h"

namespace d4r::vulkan {

inline constexpr VkBufferUsageFlags kBufferUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
    VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

struct Features {
  // Links the members, the last two only if asked, and returns the first.
  VkPhysicalDeviceFeatures2* Chain(bool with_matrices);

  VkPhysicalDeviceFeatures2 core = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  MatrixFeatures matrices;
};

Features FeaturesInUse(bool with_matrices);

struct Survey {
  static Survey Of(std::shared_ptr<const Instance> instance, VkPhysicalDevice physical);

  bool software() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }
  bool integrated() const { return properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU; }

  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  std::string pci_address;  // empty if the driver does not tell
  uint64_t memory_bytes = 0;

  // Why the shaders cannot run, with its cause. What follows holds only if they can.
  absl::Status fit;
  std::string driver_version;
  std::string uuids;  // as DeviceInfo's
  uint64_t largest_allocation = 0;
  uint32_t family = 0;  // of the queue
  uint32_t timestamp_bits = 0;
  bool imports = false;  // a buffer's memory, by opaque descriptor
  ShaderForm best_form;
};

}  // namespace d4r::vulkan
