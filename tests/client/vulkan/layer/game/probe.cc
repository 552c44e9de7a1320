#include "tests/client/vulkan/layer/game/probe.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <random>

#include "layer_test_shaders/probe.comp.h"
#include "layer_test_shaders/probe.frag.h"
#include "layer_test_shaders/probe.vert.h"

namespace d4r::layer_test {
namespace {

constexpr size_t kTriangleBytes = 16;

template <typename Index>
void WriteTriangles(const Buffer& indices, VkIndexType type, int first) {
  for (uint32_t i = 0; i < Probe::kTriangles; ++i) {
    const auto vertex = static_cast<Index>(3 * (first + i));
    const Index corners[] = {vertex, static_cast<Index>(vertex + 1), static_cast<Index>(vertex + 2)};
    std::memcpy(&indices.bytes[Probe::IndexOffset(type, i)], corners, sizeof corners);
  }
}

void MakeBuffers(Gpu& gpu, Probe& probe) {
  probe.values = gpu.MakeBuffer(size_t{3} * Probe::kCells * Probe::kCellBytes,
                                VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                                    VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT);
  std::ranges::generate(probe.values.bytes, std::minstd_rand());
  probe.indices = gpu.MakeBuffer(kTriangleBytes * 2 * Probe::kTriangles, VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
  WriteTriangles<uint16_t>(probe.indices, VK_INDEX_TYPE_UINT16, 0);
  WriteTriangles<uint32_t>(probe.indices, VK_INDEX_TYPE_UINT32, Probe::kTriangles);
  probe.results = gpu.MakeBuffer(Probe::kResults * sizeof(uint32_t), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  for (size_t i = 0; i < probe.texels.size(); ++i) {
    probe.texels[i] = gpu.Make(vkCreateBufferView, vkDestroyBufferView,
                               {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, probe.values.handle,
                                VK_FORMAT_R32_UINT, i * Probe::kCellBytes, 16});
  }
}

void MakePass(Gpu& gpu, Probe& probe) {
  probe.target = gpu.MakeImage(VK_FORMAT_R32G32B32A32_SFLOAT, {Probe::kSide, Probe::kSide},
                               VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
  const VkAttachmentDescription attachment = {.format = probe.target.format,
                                              .samples = VK_SAMPLE_COUNT_1_BIT,
                                              .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                              .initialLayout = probe.target.layout,
                                              .finalLayout = probe.target.layout};
  const VkAttachmentReference color = {0, probe.target.layout};
  const VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &color};
  probe.pass = gpu.Make(vkCreateRenderPass, vkDestroyRenderPass,
                        {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass});
  probe.framebuffer = gpu.Make(vkCreateFramebuffer, vkDestroyFramebuffer,
                               {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, probe.pass, 1,
                                &probe.target.view, Probe::kSide, Probe::kSide, 1});
}

void MakeSets(Gpu& gpu, Probe& probe) {
  const VkDescriptorSetLayoutBinding pushed[] = {
      {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 2, Probe::kStages},
      {1, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, 1, Probe::kStages}};
  probe.set_layouts[0] = gpu.Make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                  {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                   VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 2, pushed});
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 9},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 6}};
  VkDescriptorPool pool = gpu.Make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 6, 2, sizes});
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1, Probe::kStages},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1, Probe::kStages}};
  uint32_t cell = 0;
  for (const uint32_t dynamic : {1, 2}) {
    probe.set_layouts[dynamic] =
        gpu.Make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                 {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, dynamic + 1, bindings});
    for (VkDescriptorSet& set : probe.sets[dynamic]) {
      const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool,
                                                1, &probe.set_layouts[dynamic]};
      Check(vkAllocateDescriptorSets(gpu.device(), &info, &set));
      for (uint32_t binding = 0; binding <= dynamic; ++binding) {
        const VkDescriptorBufferInfo buffer =
            binding == 1 ? VkDescriptorBufferInfo{probe.results.handle, 0, VK_WHOLE_SIZE}
                         : probe.Cell(cell++);
        const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                            .dstSet = set,
                                            .dstBinding = binding,
                                            .descriptorCount = 1,
                                            .descriptorType = bindings[binding].descriptorType,
                                            .pBufferInfo = &buffer};
        vkUpdateDescriptorSets(gpu.device(), 1, &write, 0, nullptr);
      }
    }
  }
}

VkPipelineLayout MakeLayout(Gpu& gpu, const Probe& probe, const Probe::Layout& layout) {
  const VkDescriptorSetLayout sets[] = {probe.set_layouts[layout.dynamic_buffers[0]],
                                        probe.set_layouts[layout.dynamic_buffers[1]], probe.set_layouts[0]};
  const VkPushConstantRange whole = {Probe::kStages, 0, 32};
  const VkPushConstantRange split[] = {{VK_SHADER_STAGE_VERTEX_BIT, 0, 24},
                                       {VK_SHADER_STAGE_FRAGMENT_BIT, 8, 24},
                                       {VK_SHADER_STAGE_COMPUTE_BIT, 0, 32}};
  const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = 3,
                                           .pSetLayouts = sets,
                                           .pushConstantRangeCount = layout.split_constants ? 3U : 1U,
                                           .pPushConstantRanges = layout.split_constants ? split : &whole};
  return gpu.Make(vkCreatePipelineLayout, vkDestroyPipelineLayout, info);
}

VkDescriptorUpdateTemplate MakeTemplate(Gpu& gpu, VkPipelineLayout layout, VkPipelineBindPoint point) {
  const VkDescriptorUpdateTemplateEntry entries[] = {
      {0, 0, 2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, offsetof(Probe::PushedData, buffers[0].info),
       sizeof Probe::PushedData::buffers[0]},
      {1, 0, 1, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, offsetof(Probe::PushedData, texels), 0}};
  return gpu.Make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                  {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                   .descriptorUpdateEntryCount = 2,
                   .pDescriptorUpdateEntries = entries,
                   .templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR,
                   .pipelineBindPoint = point,
                   .pipelineLayout = layout,
                   .set = Probe::kPushedSet});
}

VkPipeline MakeGraphics(Gpu& gpu, VkGraphicsPipelineCreateInfo info, uint32_t dynamic_mask) {
  const VkVertexInputBindingDescription bindings[] = {{0, 4}, {1, 8}};
  const VkVertexInputAttributeDescription attributes[] = {{0, 0, VK_FORMAT_R32_UINT},
                                                          {1, 1, VK_FORMAT_R32_UINT}};
  const VkPipelineVertexInputStateCreateInfo input = {
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, nullptr, 0, 2, bindings, 2, attributes};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0,
      VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport = {0, 0, Probe::kSide, Probe::kSide, 0, 1};
  const VkRect2D scissor = {{0, 0}, {Probe::kSide, Probe::kSide}};
  const VkPipelineViewportStateCreateInfo window = {
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState tinted = {.blendEnable = VK_TRUE,
                                                      .srcColorBlendFactor = VK_BLEND_FACTOR_CONSTANT_COLOR,
                                                      .srcAlphaBlendFactor = VK_BLEND_FACTOR_CONSTANT_ALPHA,
                                                      .colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = 1,
      .pAttachments = &tinted,
      .blendConstants = {1, 1, 1, 1}};
  std::vector<VkDynamicState> states;
  for (size_t i = 0; i < Probe::kStates.size(); ++i) {
    if ((dynamic_mask >> i & 1) != 0) states.push_back(Probe::kStates[i]);
  }
  const VkPipelineDynamicStateCreateInfo dynamic = {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                    nullptr, 0, static_cast<uint32_t>(states.size()),
                                                    states.data()};
  info.pVertexInputState = &input;
  info.pInputAssemblyState = &assembly;
  info.pViewportState = &window;
  info.pRasterizationState = &raster;
  info.pMultisampleState = &samples;
  info.pColorBlendState = &blend;
  info.pDynamicState = &dynamic;
  return gpu.MakePipeline(info);
}

}  // namespace

Probe::Probe(Gpu& gpu) {
  MakeBuffers(gpu, *this);
  MakePass(gpu, *this);
  MakeSets(gpu, *this);
  const VkPipelineShaderStageCreateInfo compute = gpu.MakeStage(VK_SHADER_STAGE_COMPUTE_BIT, probe_comp);
  const VkPipelineShaderStageCreateInfo graphics[] = {
      gpu.MakeStage(VK_SHADER_STAGE_VERTEX_BIT, probe_vert),
      gpu.MakeStage(VK_SHADER_STAGE_FRAGMENT_BIT, probe_frag)};
  for (Layout& layout : layouts) {
    layout.handle = MakeLayout(gpu, *this, layout);
    for (const VkPipelineBindPoint point :
         {VK_PIPELINE_BIND_POINT_GRAPHICS, VK_PIPELINE_BIND_POINT_COMPUTE}) {
      layout.templates[point] = MakeTemplate(gpu, layout.handle, point);
    }
    layout.compute = gpu.MakePipeline(
        VkComputePipelineCreateInfo{VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr,
                                    VK_PIPELINE_CREATE_DISPATCH_BASE_BIT, compute, layout.handle});
    for (size_t i = 0; i < kDynamic.size(); ++i) {
      layout.graphics[i] = MakeGraphics(gpu,
                                        {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .stageCount = 2,
                                         .pStages = graphics,
                                         .layout = layout.handle,
                                         .renderPass = pass},
                                        kDynamic[i]);
    }
  }
}

void Probe::BeginPass(VkCommandBuffer commands) const {
  const VkClearValue black = {};
  const VkRenderPassBeginInfo info = {
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{0, 0}, target.size}, 1, &black};
  vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
}

VkDeviceSize Probe::IndexOffset(VkIndexType type, uint32_t triangle) {
  return kTriangleBytes * (triangle + (type == VK_INDEX_TYPE_UINT32 ? kTriangles : 0));
}

}  // namespace d4r::layer_test
