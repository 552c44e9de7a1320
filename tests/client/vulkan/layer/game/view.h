// A view of the layer with a game's images, called as the transports call it (client/vulkan/call.h).
#pragma once

#include <array>

#include "tests/client/vulkan/layer/game/gpu.h"

extern "C" {
#include "client/vulkan/transport.h"
}

namespace d4r::layer_test {

// Whose commands the layer sees. The translators' are imitated, with their barriers and shifted offsets.
enum class Route { kVulkan, kWineD3d12, kProtonD3d12 };

struct ViewOptions {
  VkExtent2D render = {16, 8};
  VkExtent2D output = {32, 16};
  bool halves = false;  // colour, motion and output; else they are floats
  std::string engine;
  Route route = Route::kVulkan;
  bool needs_daemon = false;
};

// For one thread at a time. The Gpu owns the images.
class View {
 public:
  View(Gpu& gpu, const ViewOptions& options);
  View(const View&) = delete;
  ~View() { Close(); }

  d4r_layer_status Open();
  d4r_layer_status Record(VkCommandBuffer commands);
  d4r_layer_status Close();

  // For the D3D12 routes: one copy of a marker, and those that spell the address of `call`.
  void CopyBytes(VkCommandBuffer commands, uint32_t bytes) const;
  void Spell(VkCommandBuffer commands, d4r_layer_verb verb, uint32_t copies = D4R_MARKER_COPIES);

  // Puts another image in a role.
  void Use(int role, const Image& image);
  const Image& image(int role) const { return images_[role]; }

  d4r_layer_call call = {};

 private:
  d4r_layer_status Call(VkCommandBuffer commands, d4r_layer_verb verb);
  void PointAt(VkCommandBuffer commands, const std::vector<int>& roles) const;
  void CopyTexel(VkCommandBuffer commands, int role) const;

  Route route_;
  d4r_vulkan_transport transport_ = {};
  std::array<Image, D4R_RING_ROLES> images_ = {};
  Buffer source_;
  Buffer target_;
  VkCommandBuffer never_run_;
  bool open_ = false;
};

}  // namespace d4r::layer_test
