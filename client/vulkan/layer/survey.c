#include "client/vulkan/layer/survey.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/vulkan/layer/hooks.h"
#include "client/vulkan/staging/buffer.h"

typedef struct {
  VkExtensionProperties* all;
  uint32_t count;
} offers;

static offers list_extensions(const d4r_instance* instance, VkPhysicalDevice physical) {
  PFN_vkEnumerateDeviceExtensionProperties list = instance->list_extensions;
  offers found = {0};
  if (list(physical, NULL, &found.count, NULL) == VK_SUCCESS)
    found.all = calloc(found.count + 1, sizeof *found.all);
  if (!found.all || list(physical, NULL, &found.count, found.all) < 0) found.count = 0;
  return found;
}

static bool is_offered(offers offered, const char* name) {
  for (uint32_t i = 0; i < offered.count; ++i) {
    if (strcmp(offered.all[i].extensionName, name) == 0) return true;
  }
  return false;
}

static bool enable(d4r_survey* survey, offers offered, const char* name) {
  if (!is_offered(offered, name)) return false;
  survey->extensions[survey->extension_count++] = name;
  return true;
}

static bool can_export(const d4r_instance* instance, VkPhysicalDevice physical) {
  PFN_vkGetPhysicalDeviceExternalBufferProperties ask = instance->get_external_buffer;
  const VkPhysicalDeviceExternalBufferInfo question = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
      .usage = D4R_BUFFER_USAGE,
      .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
  VkExternalBufferProperties answer = {VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  if (ask) ask(physical, &question, &answer);
  // The daemon does not import memory as a dedicated allocation.
  const VkFlags features = answer.externalMemoryProperties.externalMemoryFeatures;
  return (features & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT) &&
         !(features & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT);
}

static void find_pci_address(const d4r_instance* instance, VkPhysicalDevice physical, d4r_gpu* gpu) {
  PFN_vkGetPhysicalDeviceProperties2 ask = instance->get_more_properties;
  VkPhysicalDevicePCIBusInfoPropertiesEXT bus = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
  VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &bus};
  if (ask) ask(physical, &properties);
  // No GPU is at 0000:00:00, which is the host bridge.
  if (bus.pciDomain == 0 && bus.pciBus == 0 && bus.pciDevice == 0) return;
  (void)snprintf(gpu->pci_address, sizeof gpu->pci_address, "%04x:%02x:%02x.%x", bus.pciDomain, bus.pciBus,
                 bus.pciDevice, bus.pciFunction);
}

static void find_uuids(const d4r_instance* instance, VkPhysicalDevice physical, d4r_gpu* gpu) {
  VkPhysicalDeviceIDProperties ids = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
  if (instance->get_more_properties) instance->get_more_properties(physical, &properties);
  memcpy(gpu->uuids, ids.deviceUUID, VK_UUID_SIZE);
  memcpy(gpu->uuids + VK_UUID_SIZE, ids.driverUUID, VK_UUID_SIZE);
}

static bool enables_separate_stencil_layouts(const VkDeviceCreateInfo* asked) {
  const VkPhysicalDeviceVulkan12Features* all =
      d4r_find_in_chain(asked->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  const VkPhysicalDeviceSeparateDepthStencilLayoutsFeatures* one = d4r_find_in_chain(
      asked->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES);
  return (all && all->separateDepthStencilLayouts) || (one && one->separateDepthStencilLayouts);
}

d4r_survey d4r_survey_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* asked, d4r_gpu* gpu) {
  const d4r_instance* instance = d4r_find_instance(physical);
  VkPhysicalDeviceProperties properties;
  uint32_t family_count = D4R_MAX_FAMILIES;
  instance->get_properties(physical, &properties);
  instance->get_memory(physical, &gpu->memory);
  instance->get_families(physical, &family_count, gpu->families);
  gpu->max_buffer_range = properties.limits.maxStorageBufferRange;
  gpu->timestamp_ns = properties.limits.timestampPeriod;
  gpu->separate_stencil_layouts = enables_separate_stencil_layouts(asked);

  d4r_survey survey = {0};
  const offers offered = list_extensions(instance, physical);
  if (is_offered(offered, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) find_pci_address(instance, physical, gpu);
  const VkDeviceGroupDeviceCreateInfo* group =
      d4r_find_in_chain(asked->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  if (group && group->physicalDeviceCount > 1) {
    survey.why_unfit = "the Vulkan device spans several GPUs";
  } else if (!enable(&survey, offered, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME)) {
    survey.why_unfit = "the Vulkan driver lacks " VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME;
  } else if (!enable(&survey, offered, VK_KHR_MAINTENANCE_2_EXTENSION_NAME)) {
    survey.why_unfit = "the Vulkan driver lacks " VK_KHR_MAINTENANCE_2_EXTENSION_NAME;
  } else if (!enable(&survey, offered, VK_KHR_EXTERNAL_MEMORY_EXTENSION_NAME) ||
             !enable(&survey, offered, VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME) ||
             !can_export(instance, physical)) {
    gpu->why_not_exported = "the Vulkan driver cannot export a buffer";
  } else {
    find_uuids(instance, physical, gpu);
  }
  free(offered.all);
  return survey;
}
