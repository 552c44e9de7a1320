#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "tests/client/adapters/ffx/probe.h"

#ifdef _WIN32
#define LOADER "vulkan-1.dll"
#else
#define LOADER "libvulkan.so.1"
#endif

#define FIND(name) ((PFN_##name)probe_find(probe_load(LOADER), #name))
#define CALL(name, ...) probe_require(FIND(name)(__VA_ARGS__) >= VK_SUCCESS, #name)

static VkInstance instance;

static VkDevice make_device(void) {
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                              .pApplicationInfo = &application};
  CALL(vkCreateInstance, &instance_info, NULL, &instance);
  VkPhysicalDevice physical;
  CALL(vkEnumeratePhysicalDevices, instance, &(uint32_t){1}, &physical);
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                         .pQueuePriorities = &(float){1}};
  const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue};
  VkDevice device;
  CALL(vkCreateDevice, physical, &info, NULL, &device);
  return device;
}

static VkCommandBuffer begin_commands(VkDevice device) {
  VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                      .commandBufferCount = 1};
  CALL(vkCreateCommandPool, device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
       NULL, &info.commandPool);
  VkCommandBuffer commands;
  CALL(vkAllocateCommandBuffers, device, &info, &commands);
  CALL(vkBeginCommandBuffer, commands,
       &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
  return commands;
}

uint64_t probe_vulkan(const char* what) {
  static VkDevice device;
  if (!device) device = make_device();
  if (strcmp(what, "find") == 0) return (uintptr_t)FIND(vkGetDeviceProcAddr);
  return strcmp(what, "device") == 0 ? (uintptr_t)device : (uintptr_t)begin_commands(device);
}
