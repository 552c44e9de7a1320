#include "tests/client/vulkan/layer/shot.h"

#include <algorithm>
#include <cmath>

namespace d4r::layer_test {

Shot::Shot(Gpu& gpu, View& view, int seed)
    : view_(view),
      render_(view.image(D4R_RING_COLOR).size),
      output_(view.image(D4R_RING_OUTPUT).size),
      picture_(gpu.MakeBuffer(view.image(D4R_RING_OUTPUT).bytes(), 0)) {
  for (int role = 0; role < std::ssize(inputs_); ++role)
    inputs_[role] = gpu.MakeBuffer(view.image(role).bytes(), 0);
  Redraw(seed);
}

float Shot::Input(int role, float x, float y, int channel) const {
  return (x + 32 * y + static_cast<float>(1 + 3 * seed_ + 100 * channel + 500 * role)) / 4096;
}

void Shot::Redraw(int seed) {
  seed_ = seed;
  for (int role = 0; role < std::ssize(inputs_); ++role) {
    auto* value = reinterpret_cast<float*>(inputs_[role].bytes.data());
    const int channels = std::array{4, 1, 2}[role];
    for (uint32_t y = 0; y < render_.height; ++y) {
      for (uint32_t x = 0; x < render_.width; ++x) {
        for (int channel = 0; channel < channels; ++channel) *value++ = Input(role, x, y, channel);
      }
    }
  }
  std::ranges::fill(picture_.bytes, 0xff);
}

void Shot::RecordUpload(VkCommandBuffer commands) const {
  for (int role = 0; role < std::ssize(inputs_); ++role) Upload(commands, inputs_[role], view_.image(role));
}

void Shot::RecordDownload(VkCommandBuffer commands) const {
  Download(commands, view_.image(D4R_RING_OUTPUT), picture_);
}

void Shot::Record(VkCommandBuffer commands) const {
  RecordUpload(commands);
  EXPECT_EQ(view_.Record(commands), D4R_LAYER_OK) << view_.call.outcome.message;
  RecordDownload(commands);
}

testing::AssertionResult Shot::Shows(const std::function<Pixel(uint32_t, uint32_t)>& expected) const {
  const auto* pixel = reinterpret_cast<const Pixel*>(picture_.bytes.data());
  for (uint32_t y = 0; y < output_.height; ++y) {
    for (uint32_t x = 0; x < output_.width; ++x, ++pixel) {
      if (std::ranges::equal(*pixel, expected(x, y), [](float a, float b) { return std::abs(a - b) < 1e-6; }))
        continue;
      return testing::AssertionFailure()
             << "pixel " << x << ", " << y << " is " << testing::PrintToString(*pixel) << ", not "
             << testing::PrintToString(expected(x, y));
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult Shot::IsNeural(int history) const {
  return Shows([&](uint32_t x, uint32_t y) {
    const uint32_t from_x = x * render_.width / output_.width;
    const uint32_t from_y = y * render_.height / output_.height;
    Pixel pixel = {0, 0, 0, static_cast<float>(history)};
    for (int role = 0; role < std::ssize(inputs_); ++role) pixel[role] = Input(role, from_x, from_y, 0);
    return pixel;
  });
}

testing::AssertionResult Shot::IsScaledPlainly() const {
  const auto source = [](float at, float from, float to) {
    return std::clamp((at + 0.5F) * from / to - 0.5F, 0.F, from - 1);
  };
  return Shows([&](uint32_t x, uint32_t y) {
    Pixel pixel = {0, 0, 0, 1};
    for (int channel = 0; channel < 3; ++channel) {
      pixel[channel] = Input(D4R_RING_COLOR, source(x, render_.width, output_.width),
                             source(y, render_.height, output_.height), channel);
    }
    return pixel;
  });
}

testing::AssertionResult Shot::IsBlack() const {
  return Shows([](uint32_t, uint32_t) { return Pixel{}; });
}

}  // namespace d4r::layer_test
