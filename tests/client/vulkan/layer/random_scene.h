// Valid random commands for the Probe. Each draw and dispatch binds only what Vulkan's rules have left
// undefined, so it relies on as much old state as it may.
#pragma once

#include <optional>
#include <random>

#include "tests/client/vulkan/layer/fixture.h"
#include "tests/client/vulkan/layer/game/probe.h"

namespace d4r::layer_test {

class RandomScene {
 public:
  static constexpr size_t kPictureBytes = size_t{16} * Probe::kSide * Probe::kSide;

  // The n-th draw leaves its picture at the n-th place of `pictures`, and the n-th dispatch its word in the
  // probe's results.
  RandomScene(const Gpu& gpu, const Probe& probe, const Buffer& pictures, VkCommandBuffer commands,
              uint32_t seed);

  // Some changes of state, and then maybe a draw or a dispatch.
  void Step();
  void Draw();
  void Dispatch();

 private:
  using Layout = Probe::Layout;

  struct BindPoint {
    VkPipelineBindPoint id;
    const Layout* pipeline_layout = nullptr;
    std::array<const Layout*, 3> sets = {};  // that each was bound with; null: undefined
    std::array<bool, 2> pushed = {};         // the pushed set's bindings
  };

  uint32_t Below(size_t count) { return random_() % count; }
  const Layout& AnyLayout();
  void ChangeSomething();
  void BindPipeline(BindPoint& point);
  void BindSets(BindPoint& point, const Layout& layout, uint32_t first, uint32_t count);
  void PushDescriptors(BindPoint& point, const Layout& layout, uint32_t first, uint32_t count);
  void PushWithTemplate(BindPoint& point, const Layout& layout);
  void NoteBound(BindPoint& point, const Layout& layout, uint32_t set);
  void PushConstants(const Layout& layout, uint32_t first, uint32_t count);
  void SetDynamic(size_t state);
  void BindVertices(uint32_t first, uint32_t count, bool with_strides);
  void BindIndices();
  void Complete(BindPoint& point);

  const Probe& probe_;
  const Buffer& pictures_;
  VkCommandBuffer commands_;
  PFN_vkCmdPushDescriptorSetKHR push_descriptors_;
  PFN_vkCmdPushDescriptorSetWithTemplateKHR push_template_;
  std::mt19937 random_;
  Scratch scratch_;

  const Layout* favourite_ = &probe_.layouts.front();
  BindPoint graphics_ = {VK_PIPELINE_BIND_POINT_GRAPHICS};
  BindPoint compute_ = {VK_PIPELINE_BIND_POINT_COMPUTE};
  uint32_t dynamic_in_pipeline_ = 0;  // both masks of Probe::kStates
  uint32_t dynamic_set_ = 0;
  std::array<std::optional<bool>, Probe::kConstantWords> constants_;  // whether pushed with split ranges
  std::array<bool, 2> vertices_ = {};
  bool indices_ = false;
  uint32_t draws_ = 0;
  uint32_t dispatches_ = 0;
};

}  // namespace d4r::layer_test
