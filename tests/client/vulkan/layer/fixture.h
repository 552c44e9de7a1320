// What each test of the layer stands on: a daemon with the engine Nearest, a device, and the layer's log.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <utility>

#include "tests/client/vulkan/layer/game/view.h"
#include "tests/support/daemon_process.h"

namespace d4r::layer_test {

// At its end, neither the validation layer nor the null driver may have a complaint.
class LayerTest : public testing::Test {
 protected:
  LayerTest();
  ~LayerTest() override;

  void StartLavapipe(std::vector<const char*> extensions = {}, void* features = nullptr);
  void StartNullDriver();
  void DestroyDevice();

  // A view that is open, on the engine Nearest.
  std::unique_ptr<View> OpenView(ViewOptions options = {});
  // The lines of the standard error that have this text.
  std::vector<std::string> LogLines(const std::string& text) const;

  DaemonProcess daemon;
  std::unique_ptr<Gpu> gpu;

 private:
  FILE* real_stderr_;
};

// Arguments that last for one call, as a game's may.
class Scratch {
 public:
  template <typename Item>
  Item* Keep(const std::vector<Item>& items) {
    auto* place = reinterpret_cast<Item*>(&words_.at(used_));
    used_ += 1 + items.size() * sizeof(Item) / sizeof(uint64_t);
    std::ranges::copy(items, place);
    return place;
  }
  template <typename Item>
  Item* KeepOne(const Item& item) {
    return Keep(std::vector{item});
  }
  void Scribble() { std::fill_n(words_.begin(), std::exchange(used_, 0), 0xa5a5a5a5a5a5a5a5); }

 private:
  std::array<uint64_t, 1024> words_ = {};
  size_t used_ = 0;
};

}  // namespace d4r::layer_test
