// Memory, and objects that are only a size.
#include "tests/client/vulkan/layer/null_driver/state.h"

namespace d4r::null_driver {
namespace {

struct Object {
  VkDeviceSize bytes = 256;
  std::vector<uint8_t> memory;
};

Object* NewObject(Object object = {}) {
  const std::lock_guard lock(TheState().mutex);
  ++TheState().live_objects;
  return new Object(std::move(object));
}

VkResult Create(VkDevice, const void*, const VkAllocationCallbacks*, Object** object) {
  *object = NewObject();
  return VK_SUCCESS;
}

void Destroy(VkDevice, Object* object, const VkAllocationCallbacks*) {
  const std::lock_guard lock(TheState().mutex);
  if (object != nullptr) --TheState().live_objects;
  delete object;
}

VkResult CreatePipelines(VkDevice, VkPipelineCache, uint32_t count, const void*, const VkAllocationCallbacks*,
                         Object** pipelines) {
  for (uint32_t i = 0; i < count; ++i) pipelines[i] = NewObject();
  return VK_SUCCESS;
}

VkResult CreateBuffer(VkDevice, const VkBufferCreateInfo* info, const VkAllocationCallbacks*,
                      Object** buffer) {
  *buffer = NewObject({info->size});
  return VK_SUCCESS;
}

VkResult Allocate(VkDevice, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks*, Object** memory) {
  *memory = NewObject({info->allocationSize});
  return VK_SUCCESS;
}

VkResult Map(VkDevice, Object* memory, VkDeviceSize offset, VkDeviceSize, VkMemoryMapFlags, void** address) {
  memory->memory.resize(memory->bytes);
  *address = &memory->memory[offset];
  return VK_SUCCESS;
}

void Needs(VkDevice, const Object* object, VkMemoryRequirements* needs) { *needs = {object->bytes, 256, 1}; }

void Needs2(VkDevice device, const VkBufferMemoryRequirementsInfo2* info, VkMemoryRequirements2* needs) {
  Needs(device, &As<Object>(info->buffer), &needs->memoryRequirements);
}

VkResult AllocateSets(VkDevice, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) {
  static char places[1024];
  static size_t next = 0;
  const std::lock_guard lock(TheState().mutex);
  for (uint32_t i = 0; i < info->descriptorSetCount; ++i) {
    sets[i] = reinterpret_cast<VkDescriptorSet>(&places[next++ % sizeof places]);
  }
  return VK_SUCCESS;
}

VkResult Succeed() { return VK_SUCCESS; }

}  // namespace

Functions ObjectFunctions() {
  return {{"vkCreateComputePipelines", Erased(CreatePipelines)},
          {"vkCreateGraphicsPipelines", Erased(CreatePipelines)},
          {"vkCreateBuffer", Erased(CreateBuffer)},
          {"vkAllocateMemory", Erased(Allocate)},
          {"vkFreeMemory", Erased(Destroy)},
          {"vkMapMemory", Erased(Map)},
          {"vkGetBufferMemoryRequirements", Erased(Needs)},
          {"vkGetImageMemoryRequirements", Erased(Needs)},
          {"vkGetBufferMemoryRequirements2", Erased(Needs2)},
          {"vkAllocateDescriptorSets", Erased(AllocateSets)}};
}

PFN_vkVoidFunction AnyObjectFunction(const std::string& name) {
  if (name.starts_with("vkCreate")) return Erased(Create);
  return name.starts_with("vkDestroy") ? Erased(Destroy) : Erased(Succeed);
}

}  // namespace d4r::null_driver
