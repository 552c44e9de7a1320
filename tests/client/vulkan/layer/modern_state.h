// Random state commands of the kinds that today's translators use, and lavapipe lacks. For the null driver:
// most handles and addresses are made up.
#pragma once

#include <random>

#include "tests/client/vulkan/layer/fixture.h"
#include "tests/client/vulkan/layer/game/probe.h"

namespace d4r::layer_test {

class ModernState {
 public:
  // A translator keeps to one way of binding resources. Games may mix them.
  enum class Style { kSets, kDescriptorBuffers, kHeaps, kMixed };

  ModernState(const Gpu& gpu, const Probe& probe, VkCommandBuffer commands, uint32_t seed, Style style)
      : gpu_(gpu), probe_(probe), commands_(commands), random_(seed), style_(style) {}

  void RecordOne();

 private:
  struct Range {
    uint32_t first;
    uint32_t count;
  };

  uint32_t Below(uint32_t count) { return random_() % count; }
  Range Within(uint32_t size);
  template <typename Item>
  const Item* Some(uint32_t count);
  VkShaderStageFlags Stages();
  VkPipelineBindPoint Point() { return static_cast<VkPipelineBindPoint>(Below(2)); }
  const Probe::Layout& Layout();

  void Code();
  void Sets();
  void Pushed();
  void Constants();
  void DescriptorBuffers();
  void Heaps();
  void Geometry();
  void Dynamic();

  const Gpu& gpu_;
  const Probe& probe_;
  VkCommandBuffer commands_;
  std::mt19937 random_;
  Style style_;
  Scratch scratch_;
  bool other_layout_ = false;
};

}  // namespace d4r::layer_test
