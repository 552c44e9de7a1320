// One frame of a view with images of floats: its inputs on their way in, and its picture on the way out.
#pragma once

#include <gtest/gtest.h>

#include "tests/client/vulkan/layer/game/view.h"

namespace d4r::layer_test {

class Shot {
 public:
  // Each input pixel gets its own values, which also depend on `seed`.
  Shot(Gpu& gpu, View& view, int seed);

  void Redraw(int seed);
  void RecordUpload(VkCommandBuffer commands) const;
  void RecordDownload(VkCommandBuffer commands) const;
  // Both, with the upscale between them.
  void Record(VkCommandBuffer commands) const;

  // Whether the picture is the engine Nearest's, with so many frames in its history.
  testing::AssertionResult IsNeural(int history) const;
  testing::AssertionResult IsScaledPlainly() const;
  testing::AssertionResult IsBlack() const;

 private:
  using Pixel = std::array<float, 4>;

  // Linear in x and y, so that plain scaling has a closed form.
  float Input(int role, float x, float y, int channel) const;
  testing::AssertionResult Shows(const std::function<Pixel(uint32_t x, uint32_t y)>& expected) const;

  View& view_;
  VkExtent2D render_;
  VkExtent2D output_;
  std::array<Buffer, 3> inputs_;  // by role
  Buffer picture_;
  int seed_ = 0;
};

}  // namespace d4r::layer_test
