#include "tests/client/vulkan/layer/modern_state.h"

#define RECORD(name, ...) D4R_FIND(gpu_, name)(commands_, __VA_ARGS__)

namespace d4r::layer_test {

ModernState::Range ModernState::Within(uint32_t size) {
  const uint32_t first = Below(size);
  return {first, 1 + Below(size - first)};
}

template <typename Item>
const Item* ModernState::Some(uint32_t count) {
  std::vector<uint32_t> words(count * sizeof(Item) / 4);
  std::ranges::generate(words, std::ref(random_));
  return reinterpret_cast<const Item*>(scratch_.Keep(words));
}

VkShaderStageFlags ModernState::Stages() {
  return std::array<VkShaderStageFlags, 3>{Probe::kStages, VK_SHADER_STAGE_COMPUTE_BIT,
                                           Probe::kStages & ~VK_SHADER_STAGE_COMPUTE_BIT}[Below(3)];
}

// Two that are compatible for nothing.
const Probe::Layout& ModernState::Layout() {
  if (Below(16) == 0) other_layout_ = !other_layout_;
  return probe_.layouts[other_layout_ ? 3 : 0];
}

void ModernState::RecordOne() {
  const Style style = style_ == Style::kMixed ? static_cast<Style>(Below(3)) : style_;
  const uint32_t kind = Below(8);
  if (kind == 0) {
    Code();
  } else if (kind == 1) {
    Geometry();
  } else if (kind <= 3) {
    Dynamic();
  } else if (style == Style::kHeaps) {
    Heaps();
  } else if (kind == 4) {
    Constants();
  } else if (kind == 5) {
    Pushed();
  } else if (style == Style::kSets) {
    Sets();
  } else {
    DescriptorBuffers();
  }
  scratch_.Scribble();
}

void ModernState::Code() {
  if (Below(2) == 0) {
    const VkPipelineBindPoint point = Point();
    return RECORD(vkCmdBindPipeline, point, *Some<VkPipeline>(1));
  }
  const VkShaderStageFlagBits* stages = scratch_.Keep<VkShaderStageFlagBits>(
      {VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT, VK_SHADER_STAGE_COMPUTE_BIT});
  const auto [first, count] = Within(3);
  RECORD(vkCmdBindShadersEXT, count, stages + first, Below(4) == 0 ? nullptr : Some<VkShaderEXT>(count));
}

void ModernState::Sets() {
  const auto [first, count] = Within(2);
  const VkBindDescriptorSetsInfo& info = *scratch_.KeepOne(VkBindDescriptorSetsInfo{
      VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO, nullptr, Stages(), Layout().handle, first, count,
      Some<VkDescriptorSet>(count), count, Some<uint32_t>(count)});
  if (Below(2) == 0) return RECORD(vkCmdBindDescriptorSets2KHR, &info);
  RECORD(vkCmdBindDescriptorSets, Point(), info.layout, first, count, info.pDescriptorSets, count,
         info.pDynamicOffsets);
}

void ModernState::Pushed() {
  const Probe::Layout& layout = Layout();
  const auto [first, count] = Within(2);
  const VkWriteDescriptorSet* write = scratch_.KeepOne(
      VkWriteDescriptorSet{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, VK_NULL_HANDLE, 0, first, count,
                           VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, nullptr, Some<VkDescriptorBufferInfo>(count)});
  const auto* data = Some<Probe::PushedData>(1);
  switch (Below(6)) {
    case 0:
      return RECORD(vkCmdPushDescriptorSetWithTemplateKHR, layout.templates[Point()], layout.handle,
                    Probe::kPushedSet, data);
    case 1:
      return RECORD(vkCmdPushDescriptorSetWithTemplate2KHR,
                    scratch_.KeepOne(VkPushDescriptorSetWithTemplateInfo{
                        VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO, nullptr,
                        layout.templates[Point()], layout.handle, Probe::kPushedSet, data}));
    case 2:
    case 3:
      return RECORD(vkCmdPushDescriptorSet2KHR, scratch_.KeepOne(VkPushDescriptorSetInfo{
                                                    VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO, nullptr,
                                                    Stages(), layout.handle, Probe::kPushedSet, 1, write}));
    default:
      return RECORD(vkCmdPushDescriptorSetKHR, Point(), layout.handle, Probe::kPushedSet, 1, write);
  }
}

void ModernState::Constants() {
  const auto [first, count] = Within(Probe::kConstantWords);
  const VkPushConstantsInfo& info =
      *scratch_.KeepOne(VkPushConstantsInfo{VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO, nullptr, Layout().handle,
                                            Stages(), 4 * first, 4 * count, Some<uint32_t>(count)});
  if (Below(2) == 0) return RECORD(vkCmdPushConstants2KHR, &info);
  RECORD(vkCmdPushConstants, info.layout, info.stageFlags, info.offset, info.size, info.pValues);
}

void ModernState::DescriptorBuffers() {
  const uint32_t kind = Below(6);
  if (kind == 0) {
    const auto* usage = scratch_.KeepOne(VkBufferUsageFlags2CreateInfo{
        VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO, nullptr, random_()});
    const auto* handle = scratch_.KeepOne(VkDescriptorBufferBindingPushDescriptorBufferHandleEXT{
        VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_PUSH_DESCRIPTOR_BUFFER_HANDLE_EXT, usage,
        *Some<VkBuffer>(1)});
    const auto* infos = scratch_.Keep<VkDescriptorBufferBindingInfoEXT>(
        {{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, handle, random_(), Below(256)},
         {VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr, random_(), Below(256)}});
    return RECORD(vkCmdBindDescriptorBuffersEXT, 1 + Below(2), infos);
  }
  const auto [first, count] = Within(2);
  const VkSetDescriptorBufferOffsetsInfoEXT& info = *scratch_.KeepOne(VkSetDescriptorBufferOffsetsInfoEXT{
      VK_STRUCTURE_TYPE_SET_DESCRIPTOR_BUFFER_OFFSETS_INFO_EXT, nullptr, Stages(), Layout().handle, first,
      count, scratch_.Keep<uint32_t>({Below(2), Below(2)}), Some<VkDeviceSize>(count)});
  if (kind == 1) return RECORD(vkCmdBindDescriptorBufferEmbeddedSamplersEXT, Point(), info.layout, first);
  if (kind <= 3) return RECORD(vkCmdSetDescriptorBufferOffsets2EXT, &info);
  RECORD(vkCmdSetDescriptorBufferOffsetsEXT, Point(), info.layout, first, count, info.pBufferIndices,
         info.pOffsets);
}

void ModernState::Heaps() {
  const VkBindHeapInfoEXT* heap = scratch_.KeepOne(VkBindHeapInfoEXT{
      VK_STRUCTURE_TYPE_BIND_HEAP_INFO_EXT, nullptr, {random_(), random_()}, random_(), random_()});
  const uint32_t kind = Below(5);
  if (kind == 0) return RECORD(vkCmdBindResourceHeapEXT, heap);
  if (kind == 1) return RECORD(vkCmdBindSamplerHeapEXT, heap);
  const auto [first, count] = Within(64);
  RECORD(vkCmdPushDataEXT, scratch_.KeepOne(VkPushDataInfoEXT{VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT,
                                                              nullptr,
                                                              4 * first,
                                                              {Some<uint32_t>(count), size_t{4} * count}}));
}

void ModernState::Geometry() {
  const auto [first, count] = Within(3);
  const auto* buffers = Some<VkBuffer>(count);
  const auto* offsets = Some<VkDeviceSize>(count);
  const VkDeviceSize* sizes = Below(2) == 0 ? Some<VkDeviceSize>(count) : nullptr;
  const VkDeviceSize* strides = Below(2) == 0 ? Some<VkDeviceSize>(count) : nullptr;
  switch (Below(6)) {
    case 0:
      return RECORD(vkCmdBindIndexBuffer, *buffers, *offsets, VK_INDEX_TYPE_UINT16);
    case 1:
      return RECORD(vkCmdBindIndexBuffer2KHR, *buffers, *offsets, random_(), VK_INDEX_TYPE_UINT32);
    case 2: {
      const auto* binding = scratch_.KeepOne(VkVertexInputBindingDescription2EXT{
          VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, nullptr, 0, Below(256)});
      const auto* attribute = scratch_.KeepOne(
          VkVertexInputAttributeDescription2EXT{VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
                                                nullptr, Below(4), 0, VK_FORMAT_R32_UINT, Below(256)});
      return RECORD(vkCmdSetVertexInputEXT, 1, binding, 1, attribute);
    }
    default:
      return RECORD(vkCmdBindVertexBuffers2, first, count, buffers, offsets, sizes, strides);
  }
}

void ModernState::Dynamic() {
  const auto [first, count] = Within(4);
  const auto bias = static_cast<float>(Below(1000));
  switch (Below(9)) {
    case 0:
      return RECORD(vkCmdSetDepthBias, bias, 1, 2);
    case 1: {
      const auto* form = scratch_.KeepOne(
          VkDepthBiasRepresentationInfoEXT{VK_STRUCTURE_TYPE_DEPTH_BIAS_REPRESENTATION_INFO_EXT, nullptr,
                                           VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT});
      return RECORD(vkCmdSetDepthBias2EXT, scratch_.KeepOne(VkDepthBiasInfoEXT{
                                               VK_STRUCTURE_TYPE_DEPTH_BIAS_INFO_EXT, form, bias, 3, 4}));
    }
    case 2:
      return RECORD(vkCmdSetScissor, first, count, Some<VkRect2D>(count));
    case 3:
      return RECORD(vkCmdSetScissorWithCount, count, Some<VkRect2D>(count));
    case 4:
      return RECORD(vkCmdSetColorWriteMaskEXT, first, count, Some<VkColorComponentFlags>(count));
    case 5:
      return RECORD(vkCmdSetSampleMaskEXT, first == 0 ? VK_SAMPLE_COUNT_64_BIT : VK_SAMPLE_COUNT_4_BIT,
                    Some<VkSampleMask>(2));
    case 6:
      return RECORD(vkCmdSetFragmentShadingRateKHR, Some<VkExtent2D>(1),
                    scratch_.Keep(std::vector{static_cast<VkFragmentShadingRateCombinerOpKHR>(first),
                                              static_cast<VkFragmentShadingRateCombinerOpKHR>(count)}));
    default:
      return RECORD(vkCmdSetStencilReference, 1 + first % 3, Below(256));
  }
}

}  // namespace d4r::layer_test
