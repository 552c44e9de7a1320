// A note is a sign, a slot and a value. Slots form a tree:
//   =  sets the slot
//   -  voids all slots below it
//   ~  does so unless they were bound with this layout
//   !  voids the slots that have this value at the start of theirs
#include "tests/client/vulkan/layer/state_model.h"

#include <span>
#include <sstream>

#include "tests/client/vulkan/layer/null_driver/null_driver.h"

namespace d4r::layer_test {
namespace {

using Commands = VkCommandBuffer;

const std::unique_ptr<Probe>* the_probe = nullptr;

template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts << '/'), ...);
  return text.str();
}

void Note(Commands commands, char sign, const std::string& slot, const std::string& value = "") {
  null_driver::Note(commands, sign + slot + " " + value);
}

std::vector<VkPipelineBindPoint> PointsOf(VkShaderStageFlags stages) {
  std::vector<VkPipelineBindPoint> points;
  if ((stages & VK_SHADER_STAGE_ALL_GRAPHICS) != 0) points.push_back(VK_PIPELINE_BIND_POINT_GRAPHICS);
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) points.push_back(VK_PIPELINE_BIND_POINT_COMPUTE);
  return points;
}

// Heaps and all that needs a pipeline layout void each other.
void UseLayout(Commands commands, const std::string& slot, VkPipelineLayout layout) {
  Note(commands, '-', "heap/");
  Note(commands, '~', slot, Text(layout));
}

void BindPipeline(Commands commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  Note(commands, '-', Text("code", point));
  Note(commands, '=', Text("code", point, "pipeline"), Text(pipeline));
}

void BindShaders(Commands commands, uint32_t count, const VkShaderStageFlagBits* stages,
                 const VkShaderEXT* shaders) {
  for (uint32_t i = 0; i < count; ++i) {
    const VkPipelineBindPoint point = PointsOf(stages[i]).at(0);
    Note(commands, '-', Text("code", point, "pipeline"));
    Note(commands, '=', Text("code", point, stages[i]), shaders != nullptr ? Text(shaders[i]) : "none");
  }
}

void BindSets(Commands commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
              uint32_t count, const VkDescriptorSet* sets, uint32_t, const uint32_t* offsets) {
  UseLayout(commands, Text("laid", point), layout);
  Note(commands, '-', Text("laid", point, "offset"));
  for (uint32_t i = 0; i < count; ++i)
    Note(commands, '=', Text("laid", point, "set", first + i), Text(sets[i], offsets[i]));
}

void BindSets2(Commands commands, const VkBindDescriptorSetsInfo* info) {
  for (const VkPipelineBindPoint point : PointsOf(info->stageFlags)) {
    BindSets(commands, point, info->layout, info->firstSet, info->descriptorSetCount, info->pDescriptorSets,
             info->dynamicOffsetCount, info->pDynamicOffsets);
  }
}

void PushDescriptors(Commands commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set,
                     uint32_t count, const VkWriteDescriptorSet* writes) {
  UseLayout(commands, Text("laid", point), layout);
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) {
    for (uint32_t i = 0; i < write.descriptorCount; ++i) {
      std::string value;
      if (write.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER) {
        value = Text(write.pTexelBufferView[i]);
      } else if (write.descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) {
        value = Text(write.pBufferInfo[i].buffer, write.pBufferInfo[i].offset, write.pBufferInfo[i].range);
      }
      Note(commands, '=', Text("laid", point, "pushed", set, write.dstBinding, write.dstArrayElement + i),
           value);
    }
  }
}

void PushDescriptors2(Commands commands, const VkPushDescriptorSetInfo* info) {
  for (const VkPipelineBindPoint point : PointsOf(info->stageFlags)) {
    PushDescriptors(commands, point, info->layout, info->set, info->descriptorWriteCount,
                    info->pDescriptorWrites);
  }
}

void PushTemplate(Commands commands, VkDescriptorUpdateTemplate used, VkPipelineLayout layout, uint32_t set,
                  const void* bytes) {
  const auto& data = *static_cast<const Probe::PushedData*>(bytes);
  const VkDescriptorBufferInfo buffers[] = {data.buffers[0].info, data.buffers[1].info};
  const VkWriteDescriptorSet writes[] = {
      {.descriptorCount = 2, .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, .pBufferInfo = buffers},
      {.dstBinding = 1,
       .descriptorCount = 1,
       .descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
       .pTexelBufferView = &data.texels}};
  for (const Probe::Layout& known : (*the_probe)->layouts) {
    for (const VkPipelineBindPoint point : PointsOf(Probe::kStages)) {
      if (known.templates[point] == used) PushDescriptors(commands, point, layout, set, 2, writes);
    }
  }
}

void PushTemplate2(Commands commands, const VkPushDescriptorSetWithTemplateInfo* info) {
  PushTemplate(commands, info->descriptorUpdateTemplate, info->layout, info->set, info->pData);
}

void SetWords(Commands commands, const std::string& slot, uint32_t offset, size_t size, const void* values) {
  for (uint32_t i = 0; i < size / 4; ++i) {
    Note(commands, '=', slot + Text(offset / 4 + i), Text(static_cast<const uint32_t*>(values)[i]));
  }
}

void PushConstants(Commands commands, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset,
                   uint32_t size, const void* values) {
  UseLayout(commands, "laid/constants/", layout);
  for (const VkPipelineBindPoint point : PointsOf(stages)) {
    SetWords(commands, Text("laid/constants", point), offset, size, values);
  }
}

void PushConstants2(Commands commands, const VkPushConstantsInfo* info) {
  PushConstants(commands, info->layout, info->stageFlags, info->offset, info->size, info->pValues);
}

void BindDescriptorBuffers(Commands commands, uint32_t count, const VkDescriptorBufferBindingInfoEXT* infos) {
  Note(commands, '-', "heap/");
  Note(commands, '-', "laid/buffer/");
  Note(commands, '!', "", "in buffer");
  for (uint32_t i = 0; i < count; ++i) {
    std::string value = Text(infos[i].address, infos[i].usage);
    for (const auto* link = static_cast<const VkBaseInStructure*>(infos[i].pNext); link != nullptr;
         link = link->pNext) {
      value +=
          link->sType == VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO
              ? Text(reinterpret_cast<const VkBufferUsageFlags2CreateInfo*>(link)->usage)
              : Text(reinterpret_cast<const VkDescriptorBufferBindingPushDescriptorBufferHandleEXT*>(link)
                         ->buffer);
    }

    Note(commands, '=', Text("laid/buffer", i), value);
  }
}

void SetOffset(Commands commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set,
               const std::string& value) {
  UseLayout(commands, Text("laid", point), layout);
  Note(commands, '-', Text("laid", point, "set"));
  Note(commands, '=', Text("laid", point, "offset", set), value);
}

void SetOffsets(Commands commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t first,
                uint32_t count, const uint32_t* buffers, const VkDeviceSize* offsets) {
  for (uint32_t i = 0; i < count; ++i)
    SetOffset(commands, point, layout, first + i, Text("in buffer", buffers[i], offsets[i]));
}

void SetOffsets2(Commands commands, const VkSetDescriptorBufferOffsetsInfoEXT* info) {
  for (const VkPipelineBindPoint point : PointsOf(info->stageFlags)) {
    SetOffsets(commands, point, info->layout, info->firstSet, info->setCount, info->pBufferIndices,
               info->pOffsets);
  }
}

void BindEmbedded(Commands commands, VkPipelineBindPoint point, VkPipelineLayout layout, uint32_t set) {
  SetOffset(commands, point, layout, set, "embedded");
}

template <char kKind>
void BindHeap(Commands commands, const VkBindHeapInfoEXT* info) {
  Note(commands, '-', "laid/");
  Note(commands, '=', Text("heap", kKind),
       Text(info->heapRange.address, info->heapRange.size, info->reservedRangeOffset,
            info->reservedRangeSize));
}

void PushData(Commands commands, const VkPushDataInfoEXT* info) {
  Note(commands, '-', "laid/");
  SetWords(commands, "heap/data/", info->offset, info->data.size, info->data.address);
}

void BindIndices2(Commands commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                  VkIndexType type) {
  Note(commands, '=', "indices/", Text(buffer, offset, size, type));
}

void BindIndices(Commands commands, VkBuffer buffer, VkDeviceSize offset, VkIndexType type) {
  BindIndices2(commands, buffer, offset, VK_WHOLE_SIZE, type);
}

void BindVertices2(Commands commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                   const VkDeviceSize* offsets, const VkDeviceSize* sizes, const VkDeviceSize* strides) {
  for (uint32_t i = 0; i < count; ++i) {
    Note(commands, '=', Text("vertices", first + i),
         Text(buffers[i], offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE));
    if (strides != nullptr) Note(commands, '=', Text("stride", first + i), Text(strides[i]));
  }
}

void SetVertexInput(Commands commands, uint32_t binding_count,
                    const VkVertexInputBindingDescription2EXT* bindings, uint32_t attribute_count,
                    const VkVertexInputAttributeDescription2EXT* attributes) {
  Note(commands, '-', "input/");
  for (const auto& binding : std::span(bindings, binding_count)) {
    Note(commands, '=', Text("stride", binding.binding), Text(binding.stride));
  }
  for (const auto& attribute : std::span(attributes, attribute_count)) {
    Note(commands, '=', Text("input", attribute.location), Text(attribute.binding, attribute.offset));
  }
}

void SetDepthBias(Commands commands, float constant, float clamp, float slope) {
  Note(commands, '=', "bias/", Text(constant, clamp, slope));
}

void SetDepthBias2(Commands commands, const VkDepthBiasInfoEXT* info) {
  const auto* link = static_cast<const VkBaseInStructure*>(info->pNext);
  const bool has_form =
      link != nullptr && link->sType == VK_STRUCTURE_TYPE_DEPTH_BIAS_REPRESENTATION_INFO_EXT;
  const auto* form = static_cast<const VkDepthBiasRepresentationInfoEXT*>(info->pNext);
  Note(commands, '=', "bias/",
       Text(info->depthBiasConstantFactor, info->depthBiasClamp, info->depthBiasSlopeFactor) +
           (has_form ? Text(form->depthBiasRepresentation) : ""));
}

void SetScissors(Commands commands, uint32_t first, uint32_t count, const VkRect2D* scissors) {
  for (uint32_t i = 0; i < count; ++i) {
    Note(commands, '=', Text("scissor", first + i), Text(scissors[i].offset.x, scissors[i].extent.height));
  }
}

void SetScissorsWithCount(Commands commands, uint32_t count, const VkRect2D* scissors) {
  Note(commands, '=', "scissors/", Text(count));
  SetScissors(commands, 0, count, scissors);
}

void SetStencilReference(Commands commands, VkStencilFaceFlags faces, uint32_t reference) {
  for (const uint32_t face : {VK_STENCIL_FACE_FRONT_BIT, VK_STENCIL_FACE_BACK_BIT}) {
    if ((faces & face) != 0) Note(commands, '=', Text("stencil", face), Text(reference));
  }
}

void SetWriteMasks(Commands commands, uint32_t first, uint32_t count, const VkColorComponentFlags* masks) {
  SetWords(commands, "masks/", 4 * first, sizeof *masks * count, masks);
}

void SetSampleMask(Commands commands, VkSampleCountFlagBits samples, const VkSampleMask* mask) {
  Note(commands, '=', "samples/", Text(samples, mask[0], samples > 32 ? mask[1] : 0));
}

void SetShadingRate(Commands commands, const VkExtent2D* size,
                    const VkFragmentShadingRateCombinerOpKHR ops[2]) {
  Note(commands, '=', "rate/", Text(size->width, size->height, ops[0], ops[1]));
}

template <typename Function>
void Provide(const std::string& name, Function* function) {
  null_driver::Provide("vkCmd" + name, reinterpret_cast<PFN_vkVoidFunction>(function));
}

// Vulkan 1.4 has it without the suffix.
template <typename Function>
void ProvideAsExtension(const std::string& name, Function* function) {
  null_driver::Provide("vkCmd" + name, nullptr);
  Provide(name + "KHR", function);
}

}  // namespace

void NoteStateCommands(const std::unique_ptr<Probe>& probe) {
  the_probe = &probe;
  Provide("BindPipeline", BindPipeline);
  Provide("BindShadersEXT", BindShaders);
  Provide("BindDescriptorSets", BindSets);
  ProvideAsExtension("BindDescriptorSets2", BindSets2);
  ProvideAsExtension("PushDescriptorSet", PushDescriptors);
  ProvideAsExtension("PushDescriptorSet2", PushDescriptors2);
  ProvideAsExtension("PushDescriptorSetWithTemplate", PushTemplate);
  ProvideAsExtension("PushDescriptorSetWithTemplate2", PushTemplate2);
  Provide("PushConstants", PushConstants);
  ProvideAsExtension("PushConstants2", PushConstants2);
  Provide("BindDescriptorBuffersEXT", BindDescriptorBuffers);
  Provide("SetDescriptorBufferOffsetsEXT", SetOffsets);
  Provide("SetDescriptorBufferOffsets2EXT", SetOffsets2);
  Provide("BindDescriptorBufferEmbeddedSamplersEXT", BindEmbedded);
  Provide("BindResourceHeapEXT", BindHeap<'r'>);
  Provide("BindSamplerHeapEXT", BindHeap<'s'>);
  Provide("PushDataEXT", PushData);
  Provide("BindIndexBuffer", BindIndices);
  ProvideAsExtension("BindIndexBuffer2", BindIndices2);
  Provide("BindVertexBuffers2", BindVertices2);
  Provide("SetVertexInputEXT", SetVertexInput);
  Provide("SetDepthBias", SetDepthBias);
  Provide("SetDepthBias2EXT", SetDepthBias2);
  Provide("SetScissor", SetScissors);
  Provide("SetScissorWithCount", SetScissorsWithCount);
  Provide("SetStencilReference", SetStencilReference);
  Provide("SetColorWriteMaskEXT", SetWriteMasks);
  Provide("SetSampleMaskEXT", SetSampleMask);
  Provide("SetFragmentShadingRateKHR", SetShadingRate);
}

BoundState StateAfter(const std::vector<std::string>& notes) {
  BoundState state;
  for (const std::string& note : notes) {
    const size_t gap = note.find(' ');
    if (gap == std::string::npos) continue;
    const char sign = note[0];
    const std::string slot = note.substr(1, gap - 1);
    const std::string value = note.substr(gap + 1);
    if (sign == '-' || (sign == '~' && state[slot] != sign + value)) {
      std::erase_if(state, [&](const auto& entry) { return entry.first.starts_with(slot); });
    }
    if (sign == '!')
      std::erase_if(state, [&](const auto& entry) { return entry.second.starts_with('=' + value); });
    if (sign == '=' || sign == '~') state[slot] = sign + value;
  }
  std::erase_if(state, [](const auto& entry) { return entry.second.starts_with('~'); });
  return state;
}

}  // namespace d4r::layer_test
