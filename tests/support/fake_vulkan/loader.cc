// Stands before Vulkan's loader, by LD_LIBRARY_PATH, and has lavapipe pass for other devices.
//
// $D4R_FAKE_VULKAN holds any of these words:
//   discrete, integrated    the kind of device
//   old                     it has Vulkan 1.1
//   no_f16, small_shared, no_export
//   other_driver            its driverUUID differs
//   misuse                  waits for fences are invalid
// Once the file $D4R_FAKE_VULKAN_LOSS exists, a wait for a fence removes it and reports the device lost.
#include <dlfcn.h>
#include <unistd.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <cstring>

namespace {

bool Is(const char* word) {
  const char* words = std::getenv("D4R_FAKE_VULKAN");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

// The loader's function that `kOurs` stands in for.
template <auto kOurs>
decltype(kOurs) real = nullptr;

template <auto kOurs>
void Wrap(const char* ours, const char* asked, PFN_vkVoidFunction& found) {
  if (found == nullptr || std::strcmp(ours, asked) != 0) return;
  real<kOurs> = reinterpret_cast<decltype(kOurs)>(found);
  found = reinterpret_cast<PFN_vkVoidFunction>(kOurs);
}
#define D4R_WRAP(function) Wrap<function>("vk" #function, name, found)

template <typename Struct>
Struct* Find(void* chain, VkStructureType type) {
  auto* link = static_cast<VkBaseOutStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<Struct*>(link);
}

void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  real<GetPhysicalDeviceProperties>(device, properties);
  if (Is("discrete")) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (Is("integrated")) properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  if (Is("old")) properties->apiVersion = VK_API_VERSION_1_1;
  if (Is("small_shared")) properties->limits.maxComputeSharedMemorySize = 16 << 10;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* properties) {
  real<GetPhysicalDeviceProperties2>(device, properties);
  auto* v11 = Find<VkPhysicalDeviceVulkan11Properties>(
      properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
  if (v11 != nullptr && Is("other_driver")) ++v11->driverUUID[VK_UUID_SIZE - 1];
}

void GetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* features) {
  real<GetPhysicalDeviceFeatures2>(device, features);
  auto* v12 =
      Find<VkPhysicalDeviceVulkan12Features>(features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  if (v12 != nullptr && Is("no_f16")) v12->shaderFloat16 = VK_FALSE;
}

void GetPhysicalDeviceExternalBufferProperties(VkPhysicalDevice device,
                                               const VkPhysicalDeviceExternalBufferInfo* question,
                                               VkExternalBufferProperties* answer) {
  real<GetPhysicalDeviceExternalBufferProperties>(device, question, answer);
  if (Is("no_export")) answer->externalMemoryProperties = {};
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  const VkResult result = real<WaitForFences>(device, Is("misuse") ? 0 : count, fences, all, timeout);
  const char* trigger = std::getenv("D4R_FAKE_VULKAN_LOSS");
  return trigger != nullptr && unlink(trigger) == 0 ? VK_ERROR_DEVICE_LOST : result;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  PFN_vkVoidFunction found = real<GetDeviceProcAddr>(device, name);
  D4R_WRAP(WaitForFences);
  return found;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL), "vkGetInstanceProcAddr"));
  PFN_vkVoidFunction found = find(instance, name);
  D4R_WRAP(GetDeviceProcAddr);
  D4R_WRAP(GetPhysicalDeviceExternalBufferProperties);
  D4R_WRAP(GetPhysicalDeviceFeatures2);
  D4R_WRAP(GetPhysicalDeviceProperties);
  D4R_WRAP(GetPhysicalDeviceProperties2);
  return found;
}
