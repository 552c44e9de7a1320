// Pipelines whose results depend on all that is bound, and the things to bind.
#pragma once

#include <array>

#include "tests/client/vulkan/layer/game/gpu.h"

namespace d4r::layer_test {

// The device needs VK_KHR_push_descriptor.
struct Probe {
  static constexpr uint32_t kCellBytes = 256;  // the step of offsets into `values`
  static constexpr uint32_t kCells = 16;
  static constexpr uint32_t kConstantWords = 8;
  static constexpr uint32_t kPushedSet = 2;  // two uniform buffers in binding 0, a texel buffer in binding 1
  static constexpr uint32_t kSide = 8;       // of `target`
  static constexpr uint32_t kResults = 256;  // one for each work group
  static constexpr uint32_t kTriangles = 4;  // in `indices`, for each type
  static constexpr VkShaderStageFlags kStages =
      VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;

  // Graphics pipeline i has those of kStates as dynamic state whose bits are set in kDynamic[i].
  static constexpr std::array kStates = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                         VK_DYNAMIC_STATE_BLEND_CONSTANTS, VK_DYNAMIC_STATE_FRONT_FACE,
                                         VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE};
  static constexpr std::array<uint32_t, 3> kDynamic = {0b11111, 0b00101, 0b01010};

  // What the templates read.
  struct PushedData {
    VkBufferView texels;
    struct {
      uint64_t gap;
      VkDescriptorBufferInfo info;
    } buffers[2];
  };

  struct Layout {
    std::array<int, 2> dynamic_buffers;  // 1 or 2, in each of the first two sets
    bool split_constants;  // vertex 0-5, fragment 2-7 and compute 0-7; else one range for all stages
    VkPipelineLayout handle;
    VkPipeline compute;
    std::array<VkPipeline, kDynamic.size()> graphics;
    std::array<VkDescriptorUpdateTemplate, 2> templates;  // by bind point
  };

  explicit Probe(Gpu& gpu);

  void BeginPass(VkCommandBuffer commands) const;
  VkDescriptorBufferInfo Cell(uint32_t index) const { return {values.handle, index * kCellBytes, 16}; }
  // Of a triangle's indices.
  static VkDeviceSize IndexOffset(VkIndexType type, uint32_t triangle);

  Buffer values;  // random, for uniforms and vertices
  Buffer indices;
  Buffer results;
  Image target;
  VkRenderPass pass;
  VkFramebuffer framebuffer;
  std::array<VkBufferView, 3> texels;
  std::array<VkDescriptorSetLayout, 3> set_layouts;    // by the count of dynamic buffers; 0: the pushed set
  std::array<std::array<VkDescriptorSet, 3>, 3> sets;  // likewise
  // The last is the first over again.
  std::array<Layout, 5> layouts = {
      {{{1, 1}, false}, {{1, 2}, false}, {{2, 1}, false}, {{1, 1}, true}, {{1, 1}, false}}};
};

}  // namespace d4r::layer_test
