// The loader's interface, and the one physical device.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "tests/client/vulkan/layer/null_driver/state.h"

namespace d4r::null_driver {
namespace {

std::atomic<int> live_instances;

struct Instance : Dispatchable {
  Dispatchable physical;
};

template <typename Item>
VkResult List(std::span<const Item> all, uint32_t* count, Item* items) {
  *count = items == nullptr ? all.size() : std::min<size_t>(*count, all.size());
  if (items != nullptr) std::copy_n(all.begin(), *count, items);
  return *count < all.size() ? VK_INCOMPLETE : VK_SUCCESS;
}

VkResult CreateInstance(const VkInstanceCreateInfo*, const VkAllocationCallbacks*, VkInstance* instance) {
  *instance = reinterpret_cast<VkInstance>(new Instance);
  ++live_instances;
  return VK_SUCCESS;
}

void DestroyInstance(VkInstance instance, const VkAllocationCallbacks*) {
  delete &As<Instance>(instance);
  --live_instances;
}

VkResult InstanceVersion(uint32_t* version) {
  *version = VK_API_VERSION_1_3;
  return VK_SUCCESS;
}

VkResult InstanceExtensions(const char*, uint32_t* count, VkExtensionProperties* extensions) {
  static constexpr VkExtensionProperties kAll[] = {{"VK_KHR_surface", 1}, {"VK_EXT_headless_surface", 1}};
  return List<VkExtensionProperties>(kAll, count, extensions);
}

VkResult DeviceExtensions(VkPhysicalDevice, const char*, uint32_t* count, VkExtensionProperties* extensions) {
  static constexpr VkExtensionProperties kAll[] = {
      {"VK_KHR_push_descriptor", 1},    {"VK_KHR_swapchain", 1},         {"VK_KHR_maintenance2", 1},
      {"VK_KHR_maintenance5", 1},       {"VK_KHR_maintenance6", 1},      {"VK_EXT_shader_object", 1},
      {"VK_EXT_depth_bias_control", 1}, {"VK_EXT_descriptor_buffer", 1}, {"VK_EXT_descriptor_heap", 1},
      {"VK_KHR_present_id", 1},         {"VK_KHR_present_wait", 1}};
  return List<VkExtensionProperties>(kAll, count, extensions);
}

VkResult PhysicalDevices(VkInstance instance, uint32_t* count, VkPhysicalDevice* devices) {
  const VkPhysicalDevice all[] = {reinterpret_cast<VkPhysicalDevice>(&As<Instance>(instance).physical)};
  return List<VkPhysicalDevice>(all, count, devices);
}

void Features(VkPhysicalDevice, VkPhysicalDeviceFeatures* features) {
  std::fill_n(reinterpret_cast<VkBool32*>(features), sizeof *features / sizeof(VkBool32), VK_TRUE);
}

void Properties(VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
  *properties = {.apiVersion = VK_API_VERSION_1_3,
                 .deviceName = "null driver",
                 .limits = {.maxImageDimension2D = 16384,
                            .maxStorageBufferRange = UINT32_MAX,
                            .maxPushConstantsSize = 256,
                            .maxBoundDescriptorSets = 8,
                            .minStorageBufferOffsetAlignment = 16,
                            .nonCoherentAtomSize = 64}};
}

void Formats(VkPhysicalDevice, VkFormat, VkFormatProperties* properties) { *properties = {~0U, ~0U, ~0U}; }

void Families(VkPhysicalDevice, uint32_t* count, VkQueueFamilyProperties* families) {
  static constexpr VkQueueFamilyProperties kAll[] = {
      {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_SPARSE_BINDING_BIT, kQueues, 0, {1, 1, 1}}};
  List<VkQueueFamilyProperties>(kAll, count, families);
}

void Memory(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* memory) {
  *memory = {1,
             {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
               VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
             1,
             {{VkDeviceSize{1} << 32, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

void Features2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2* all) { Features(device, &all->features); }

void Properties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
  Properties(device, &all->properties);
}

void Formats2(VkPhysicalDevice device, VkFormat format, VkFormatProperties2* all) {
  Formats(device, format, &all->formatProperties);
}

// Leaves the answer as the caller has prepared it.
VkResult Nothing() { return VK_SUCCESS; }

PFN_vkVoidFunction Find(const Functions& functions, const char* name) {
  const auto found = functions.find(name);
  return found != functions.end() ? found->second : nullptr;
}

PFN_vkVoidFunction DeviceFunction(VkDevice, const char* name) {
  static const Functions kParts[] = {CommandFunctions(), ObjectFunctions(), QueueFunctions()};
  const std::lock_guard lock(TheState().mutex);
  if (std::strcmp(name, "vkGetDeviceProcAddr") == 0) return Erased(DeviceFunction);
  if (TheState().provided.contains(name)) return TheState().provided.at(name);
  for (const Functions& part : kParts) {
    if (const PFN_vkVoidFunction found = Find(part, name)) return found;
  }
  return std::string_view(name).starts_with("vkCmd") ? AnyCommand(name) : AnyObjectFunction(name);
}

PFN_vkVoidFunction InstanceFunction(const char* name) {
  static const Functions kAll = {{"vkCreateInstance", Erased(CreateInstance)},
                                 {"vkDestroyInstance", Erased(DestroyInstance)},
                                 {"vkEnumerateInstanceVersion", Erased(InstanceVersion)},
                                 {"vkEnumerateInstanceExtensionProperties", Erased(InstanceExtensions)},
                                 {"vkEnumerateDeviceExtensionProperties", Erased(DeviceExtensions)},
                                 {"vkEnumeratePhysicalDevices", Erased(PhysicalDevices)},
                                 {"vkGetPhysicalDeviceFeatures", Erased(Features)},
                                 {"vkGetPhysicalDeviceFeatures2", Erased(Features2)},
                                 {"vkGetPhysicalDeviceProperties", Erased(Properties)},
                                 {"vkGetPhysicalDeviceProperties2", Erased(Properties2)},
                                 {"vkGetPhysicalDeviceFormatProperties", Erased(Formats)},
                                 {"vkGetPhysicalDeviceFormatProperties2", Erased(Formats2)},
                                 {"vkGetPhysicalDeviceQueueFamilyProperties", Erased(Families)},
                                 {"vkGetPhysicalDeviceMemoryProperties", Erased(Memory)},
                                 {"vkGetPhysicalDeviceImageFormatProperties", Erased(Nothing)},
                                 {"vkGetPhysicalDeviceSparseImageFormatProperties", Erased(Nothing)},
                                 {"vkGetPhysicalDeviceExternalBufferProperties", Erased(Nothing)},
                                 {"vkCreateDevice", QueueFunctions().at("vkCreateDevice")},
                                 {"vkGetDeviceProcAddr", Erased(DeviceFunction)}};
  return Find(kAll, name);
}

}  // namespace

int LiveInstances() { return live_instances; }

State& TheState() {
  static State state;
  return state;
}

void Reset() {
  State& state = TheState();
  const std::lock_guard lock(state.mutex);
  state.noting = true;
  state.provided.clear();
  state.executed.clear();
  state.ran.clear();
  state.held.clear();
  state.images_after.reset();
  state.present_result = VK_SUCCESS;
  state.lost = false;
  state.faults.clear();
  state.live_objects = 0;
}

void Provide(const std::string& name, PFN_vkVoidFunction function) {
  const std::lock_guard lock(TheState().mutex);
  TheState().provided[name] = function;
}

std::vector<std::string> Faults() {
  const std::lock_guard lock(TheState().mutex);
  return TheState().faults;
}

int LiveObjects() {
  const std::lock_guard lock(TheState().mutex);
  return TheState().live_objects;
}

}  // namespace d4r::null_driver

// NOLINTBEGIN(readability-identifier-naming): the loader's names.
extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  *version = std::min(*version, 5U);
  return VK_SUCCESS;
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance, const char* name) {
  return d4r::null_driver::InstanceFunction(name);
}
// NOLINTEND(readability-identifier-naming)
