#include "tests/client/vulkan/layer/random_scene.h"

namespace d4r::layer_test {
namespace {

constexpr size_t kStrides = Probe::kStates.size() - 1;
static_assert(Probe::kStates[kStrides] == VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);

// Vulkan's "compatible for set N".
bool Compatible(const Probe::Layout* bound, const Probe::Layout& layout, uint32_t set) {
  return bound != nullptr && bound->split_constants == layout.split_constants &&
         bound->dynamic_buffers[0] == layout.dynamic_buffers[0] &&
         (set == 0 || bound->dynamic_buffers[1] == layout.dynamic_buffers[1]);
}

VkShaderStageFlags StagesOf(const Probe::Layout& layout, uint32_t word) {
  if (layout.split_constants && word < 2) return Probe::kStages & ~VK_SHADER_STAGE_FRAGMENT_BIT;
  if (layout.split_constants && word >= 6) return Probe::kStages & ~VK_SHADER_STAGE_VERTEX_BIT;
  return Probe::kStages;
}

}  // namespace

RandomScene::RandomScene(const Gpu& gpu, const Probe& probe, const Buffer& pictures, VkCommandBuffer commands,
                         uint32_t seed)
    : probe_(probe),
      pictures_(pictures),
      commands_(commands),
      push_descriptors_(D4R_FIND(gpu, vkCmdPushDescriptorSetKHR)),
      push_template_(D4R_FIND(gpu, vkCmdPushDescriptorSetWithTemplateKHR)),
      random_(seed) {
  // Without one, lavapipe 22.3 crashes if a query begins after push constants.
  BindPipeline(graphics_);
}

// Mostly the same one, or little state would last.
const Probe::Layout& RandomScene::AnyLayout() {
  if (Below(5) == 0) favourite_ = &probe_.layouts[Below(probe_.layouts.size())];
  return *favourite_;
}

void RandomScene::Step() {
  for (uint32_t changes = Below(6); changes > 0; --changes) ChangeSomething();
  const uint32_t action = Below(4);
  if (action == 0) Draw();
  if (action == 1) Dispatch();
}

void RandomScene::ChangeSomething() {
  BindPoint& point = Below(2) == 0 ? graphics_ : compute_;
  const Layout& layout = AnyLayout();
  const auto within = [this](uint32_t size) {
    const uint32_t first = Below(size);
    return std::pair{first, 1 + Below(size - first)};
  };
  switch (Below(11)) {
    case 0:
      return BindPipeline(point);
    case 1:
    case 2: {
      const auto [first, count] = within(2);
      return BindSets(point, layout, first, count);
    }
    case 3: {
      const auto [first, count] = within(2);
      return PushDescriptors(point, layout, first, count);
    }
    case 4:
      return PushWithTemplate(point, layout);
    case 5:
    case 6: {
      const auto [first, count] = within(Probe::kConstantWords);
      return PushConstants(layout, first, count);
    }
    case 7: {
      const auto [first, count] = within(2);
      const bool strides = (dynamic_in_pipeline_ >> kStrides & 1) != 0 && Below(2) == 0;
      return BindVertices(first, count, strides);
    }
    case 8:
      return BindIndices();
    default:
      return SetDynamic(Below(Probe::kStates.size()));
  }
}

void RandomScene::BindPipeline(BindPoint& point) {
  const Layout& layout = AnyLayout();
  const uint32_t variant = Below(Probe::kDynamic.size());
  point.pipeline_layout = &layout;
  vkCmdBindPipeline(commands_, point.id, &point == &compute_ ? layout.compute : layout.graphics[variant]);
  if (&point == &compute_) return;
  dynamic_in_pipeline_ = Probe::kDynamic[variant];
  dynamic_set_ &= dynamic_in_pipeline_;
}

void RandomScene::NoteBound(BindPoint& point, const Layout& layout, uint32_t set) {
  const bool same_kind = Compatible(point.sets[set], layout, set);
  for (uint32_t other = 0; other < point.sets.size(); ++other) {
    if (other < set ? !Compatible(point.sets[other], layout, other) : !same_kind) point.sets[other] = nullptr;
  }
  if (point.sets[Probe::kPushedSet] == nullptr) point.pushed = {};
  point.sets[set] = &layout;
  // In lavapipe 22.3, a push for compute also overwrites that for graphics.
  if (&point == &compute_ && set == Probe::kPushedSet) graphics_.pushed = {};
}

void RandomScene::BindSets(BindPoint& point, const Layout& layout, uint32_t first, uint32_t count) {
  std::vector<VkDescriptorSet> sets;
  std::vector<uint32_t> offsets;
  for (uint32_t set = first; set < first + count; ++set) {
    const int dynamic = layout.dynamic_buffers[set];
    sets.push_back(probe_.sets[dynamic][Below(probe_.sets[dynamic].size())]);
    for (int i = 0; i < dynamic; ++i) offsets.push_back(Below(Probe::kCells) * Probe::kCellBytes);
    NoteBound(point, layout, set);
  }
  vkCmdBindDescriptorSets(commands_, point.id, layout.handle, first, count, scratch_.Keep(sets),
                          offsets.size(), scratch_.Keep(offsets));
  scratch_.Scribble();
}

void RandomScene::PushDescriptors(BindPoint& point, const Layout& layout, uint32_t first, uint32_t count) {
  NoteBound(point, layout, Probe::kPushedSet);
  std::fill_n(&point.pushed[first], count, true);
  // Vulkan ignores the pointers that a write's type does not use.
  const VkWriteDescriptorSet blank = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .pImageInfo = reinterpret_cast<const VkDescriptorImageInfo*>(8),
                                      .pBufferInfo = reinterpret_cast<const VkDescriptorBufferInfo*>(8),
                                      .pTexelBufferView = reinterpret_cast<const VkBufferView*>(8)};
  std::vector<VkWriteDescriptorSet> writes;
  if (first == 0) {
    // Always the whole array: in lavapipe 22.3, pushes of single elements depend on their order.
    VkWriteDescriptorSet& write = writes.emplace_back(blank);
    write.descriptorCount = 2;
    write.descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    write.pBufferInfo =
        scratch_.Keep(std::vector{probe_.Cell(Below(Probe::kCells)), probe_.Cell(Below(Probe::kCells))});
  }
  if (first + count == 2) {
    VkWriteDescriptorSet& write = writes.emplace_back(blank);
    write.dstBinding = 1;
    write.descriptorCount = 1;
    write.descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
    write.pTexelBufferView = scratch_.KeepOne(probe_.texels[Below(probe_.texels.size())]);
  }
  push_descriptors_(commands_, point.id, layout.handle, Probe::kPushedSet, writes.size(),
                    scratch_.Keep(writes));
  scratch_.Scribble();
}

void RandomScene::PushWithTemplate(BindPoint& point, const Layout& layout) {
  NoteBound(point, layout, Probe::kPushedSet);
  point.pushed.fill(true);
  const Probe::PushedData data = {
      probe_.texels[Below(probe_.texels.size())],
      {{0, probe_.Cell(Below(Probe::kCells))}, {0, probe_.Cell(Below(Probe::kCells))}}};
  push_template_(commands_, layout.templates[point.id], layout.handle, Probe::kPushedSet,
                 scratch_.KeepOne(data));
  scratch_.Scribble();
}

// A call may span only words that have the same stages.
void RandomScene::PushConstants(const Layout& layout, uint32_t first, uint32_t count) {
  for (std::optional<bool>& word : constants_) {
    if (word != layout.split_constants) word.reset();
  }
  std::vector<uint32_t> values;
  for (uint32_t word = first; word < first + count && StagesOf(layout, word) == StagesOf(layout, first);
       ++word) {
    values.push_back(random_());
    constants_[word] = layout.split_constants;
  }
  vkCmdPushConstants(commands_, layout.handle, StagesOf(layout, first), 4 * first, 4 * values.size(),
                     scratch_.Keep(values));
  scratch_.Scribble();
}

void RandomScene::SetDynamic(size_t state) {
  const auto inset = [this] { return Below(3); };
  const auto side = [this] { return 4 + Below(3); };
  const auto tint = [this] { return static_cast<float>(1 + Below(16)) / 16; };
  // A pipeline that has this state built in must be bound again.
  if ((dynamic_in_pipeline_ >> state & 1) == 0) graphics_.pipeline_layout = nullptr;
  dynamic_set_ |= 1 << state;
  switch (Probe::kStates[state]) {
    case VK_DYNAMIC_STATE_VIEWPORT:
      vkCmdSetViewport(
          commands_, 0, 1,
          scratch_.KeepOne(VkViewport{static_cast<float>(inset()), static_cast<float>(inset()),
                                      static_cast<float>(side()), static_cast<float>(side()), 0, 1}));
      break;
    case VK_DYNAMIC_STATE_SCISSOR:
      vkCmdSetScissor(commands_, 0, 1,
                      scratch_.KeepOne(VkRect2D{{static_cast<int>(inset()), static_cast<int>(inset())},
                                                {side(), side()}}));
      break;
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS:
      vkCmdSetBlendConstants(commands_, scratch_.Keep<float>({tint(), tint(), tint(), tint()}));
      break;
    case VK_DYNAMIC_STATE_FRONT_FACE:
      vkCmdSetFrontFace(commands_, static_cast<VkFrontFace>(Below(2)));
      break;
    default:
      BindVertices(0, 2, true);
  }
  scratch_.Scribble();
}

void RandomScene::BindVertices(uint32_t first, uint32_t count, bool with_strides) {
  std::vector<VkDeviceSize> offsets;
  std::vector<VkDeviceSize> strides;
  for (uint32_t binding = first; binding < first + count; ++binding) {
    offsets.push_back(VkDeviceSize{Below(Probe::kCells)} * Probe::kCellBytes);
    strides.push_back(VkDeviceSize{4} * (1 + Below(8)));
    vertices_[binding] = true;
  }
  const VkBuffer* buffers = scratch_.Keep(std::vector(count, probe_.values.handle));
  if (with_strides || Below(2) == 0) {
    vkCmdBindVertexBuffers2(commands_, first, count, buffers, scratch_.Keep(offsets), nullptr,
                            with_strides ? scratch_.Keep(strides) : nullptr);
  } else {
    vkCmdBindVertexBuffers(commands_, first, count, buffers, scratch_.Keep(offsets));
  }
  scratch_.Scribble();
}

void RandomScene::BindIndices() {
  const VkIndexType type = Below(2) == 0 ? VK_INDEX_TYPE_UINT16 : VK_INDEX_TYPE_UINT32;
  vkCmdBindIndexBuffer(commands_, probe_.indices.handle, Probe::IndexOffset(type, Below(Probe::kTriangles)),
                       type);
  indices_ = true;
}

void RandomScene::Complete(BindPoint& point) {
  if (point.pipeline_layout == nullptr) BindPipeline(point);
  const Layout& layout = *point.pipeline_layout;
  for (uint32_t set = 0; set < Probe::kPushedSet; ++set) {
    if (!Compatible(point.sets[set], layout, set)) BindSets(point, layout, set, 1);
  }
  for (uint32_t i = 0; i < point.pushed.size(); ++i) {
    if (!Compatible(point.sets[Probe::kPushedSet], layout, Probe::kPushedSet) || !point.pushed[i]) {
      PushDescriptors(point, layout, i, 1);
    }
  }
  for (uint32_t word = 0; word < Probe::kConstantWords; ++word) {
    if (constants_[word] != layout.split_constants) PushConstants(layout, word, 1);
  }
}

void RandomScene::Draw() {
  Complete(graphics_);
  for (size_t state = 0; state < Probe::kStates.size(); ++state) {
    if (((dynamic_in_pipeline_ & ~dynamic_set_) >> state & 1) != 0) SetDynamic(state);
  }
  for (uint32_t binding = 0; binding < vertices_.size(); ++binding) {
    if (!vertices_[binding]) BindVertices(binding, 1, false);
  }
  if (!indices_) BindIndices();
  probe_.BeginPass(commands_);
  vkCmdDrawIndexed(commands_, 3, 1, 0, 0, 0);
  vkCmdEndRenderPass(commands_);
  Download(commands_, probe_.target, pictures_, kPictureBytes * draws_++);
}

void RandomScene::Dispatch() {
  Complete(compute_);
  vkCmdDispatchBase(commands_, dispatches_++, 0, 0, 1, 1, 1);
  Barrier(commands_);
}

}  // namespace d4r::layer_test
