// The real daemon with each real engine, through libd4r. The other tests of the daemon use fake engines.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <span>

#include "engines/engine.h"
#include "engines/tools/scene/moving_scene.h"
#include "tests/support/daemon_client.h"

namespace d4r {
namespace {

using Pixels = std::vector<Float4>;

constexpr Extent kOutput = {37, 22};
constexpr Extent kMaxRender = {26, 15};
constexpr int kFrames = 4;

// One texture of floats for each image, all large enough for two views side by side.
class Textures {
 public:
  Textures(const TestClient& client, float rubbish) {
    void* memory = nullptr;
    EXPECT_EQ(d4r_buffer_create(client.get(), kCount * kPixels * sizeof(Float4), &buffer_, &memory), D4R_OK);
    pixels_ = {static_cast<Float4*>(memory), kCount * kPixels};
    std::ranges::fill(pixels_, Float4{rubbish, rubbish, rubbish, rubbish});
  }

  // Every image starts at (x, y).
  d4r_frame Draw(const SceneFrame& scene, uint32_t x, uint32_t y) {
    auto next = [&, texture = size_t{1}](const Pixels& plane,
                                         d4r_format format = D4R_FORMAT_RGBA32F) mutable {
      const size_t channels = format == D4R_FORMAT_R32F ? 1 : 4;
      for (int i = 0; i < std::ssize(plane); ++i) {
        float* row = &At(texture, 0, y + i / scene.render.width)->x;
        std::memcpy(row + channels * (x + i % scene.render.width), &plane[i], channels * sizeof(float));
      }
      return Image(texture++, x, y, format);
    };
    return {.size = sizeof(d4r_frame),
            .flags = D4R_FRAME_ROUGHNESS_IN_NORMALS,
            .render_width = static_cast<uint32_t>(scene.render.width),
            .render_height = static_cast<uint32_t>(scene.render.height),
            .jitter = {scene.jitter[0], scene.jitter[1]},
            .color = next(scene.color),
            .depth = next(scene.depth, D4R_FORMAT_R32F),
            .motion = next(scene.motion),
            .output = Image(0, x, y, D4R_FORMAT_RGBA32F),
            .diffuse_albedo = next(scene.diffuse_albedo),
            .specular_albedo = next(scene.specular_albedo),
            .normals = next(scene.normals)};
  }

  std::vector<float> Output(uint32_t x, uint32_t y) const {
    std::vector<float> values;
    for (int row = 0; row < kOutput.height; ++row) {
      const float* first = &At(0, x, y + row)->x;
      values.insert(values.end(), first, first + 4 * kOutput.width);
    }
    return values;
  }

  size_t CountOutputOtherThan(float value) const {
    return std::ranges::count_if(pixels_.first(kPixels), [&](Float4 p) {
      return p.x != value || p.y != value || p.z != value || p.w != value;
    });
  }

 private:
  static constexpr uint32_t kWidth = 81;
  static constexpr size_t kPixels = size_t{kWidth} * 29;
  static constexpr size_t kCount = 7;

  Float4* At(size_t texture, uint32_t x, uint32_t y) const {
    return &pixels_[texture * kPixels + y * kWidth + x];
  }
  d4r_image Image(size_t texture, uint32_t x, uint32_t y, d4r_format format) const {
    return {buffer_, texture * kPixels * sizeof(Float4), kWidth * sizeof(Float4), format, x, y};
  }

  d4r_buffer buffer_ = 0;
  std::span<Float4> pixels_;
};

SceneFrame SceneAt(int index, int variant = 0, Extent render = kMaxRender) {
  return MovingScene{kOutput, 1, variant}.Render(render, index);
}

class RealEngineTest : public testing::TestWithParam<std::string> {
 protected:
  RealEngineTest() {
    Start();
    EXPECT_EQ(d4r_client_connect(client_.get()), D4R_OK);
  }

  void Start() { daemon_.StartCommand({D4RD_PATH, "--backend=cpu", "--threads=1"}); }

  d4r_view MakeView(Extent output = kOutput, Extent render = kMaxRender) const {
    const d4r_view_desc desc = {sizeof desc,
                                D4R_VIEW_DEPTH_INVERTED,
                                GetParam().c_str(),
                                static_cast<uint32_t>(output.width),
                                static_cast<uint32_t>(output.height),
                                static_cast<uint32_t>(render.width),
                                static_cast<uint32_t>(render.height)};
    d4r_view view = 0;
    EXPECT_EQ(d4r_view_create(client_.get(), &desc, &view), D4R_OK) << client_.error();
    return view;
  }

  d4r_status Run(d4r_view view, const d4r_frame& frame) {
    uint32_t number = 0;
    const d4r_status status = d4r_frame_submit(client_.get(), view, &frame, &number);
    return status == D4R_OK ? d4r_frame_wait(client_.get(), view, number, &result_) : status;
  }

  // The last picture of a new view with textures of its own.
  std::vector<float> PlayAlone(int frames, int variant = 0) {
    Textures textures(client_, 0);
    const d4r_view view = MakeView();
    for (int i = 0; i < frames; ++i) EXPECT_EQ(Run(view, textures.Draw(SceneAt(i, variant), 0, 0)), D4R_OK);
    return textures.Output(0, 0);
  }

  double MemoryInUse() const { return daemon_.Metric("d4r_device_memory_in_use_bytes"); }

  DaemonProcess daemon_;
  TestClient client_{daemon_};
  d4r_frame_result result_ = {.size = sizeof result_};
};

TEST_P(RealEngineTest, TwoViewsInOneTextureKeepToTheirRectanglesAndHistories) {
  constexpr float kGuard = -7;
  Textures shared(client_, kGuard);
  const d4r_view left = MakeView();
  const d4r_view right = MakeView();
  for (int i = 0; i < kFrames; ++i) {
    ASSERT_EQ(Run(left, shared.Draw(SceneAt(i), 3, 1)), D4R_OK) << client_.error();
    ASSERT_EQ(Run(right, shared.Draw(SceneAt(i, 1), 3 + kOutput.width, 6)), D4R_OK);
  }
  EXPECT_EQ(shared.Output(3, 1), PlayAlone(kFrames));
  EXPECT_EQ(shared.Output(3 + kOutput.width, 6), PlayAlone(kFrames, 1));
  EXPECT_EQ(shared.CountOutputOtherThan(kGuard), 2 * kOutput.width * kOutput.height);
}

TEST_P(RealEngineTest, RubbishAroundAChangingRenderSizeChangesNoBitAndTakesNoMemory) {
  std::vector<std::vector<float>> pictures;
  for (const float rubbish : {0.F, NAN, 3e4F}) {
    const d4r_view view = MakeView();
    int index = 0;
    for (const Extent render : {Extent{19, 11}, kMaxRender, {13, 8}, {25, 9}, {14, 14}}) {
      Textures textures(client_, rubbish);
      const double memory = MemoryInUse();
      ASSERT_EQ(Run(view, textures.Draw(SceneAt(index++, 0, render), 1, 1)), D4R_OK) << client_.error();
      pictures.push_back(textures.Output(1, 1));
      EXPECT_EQ(MemoryInUse(), memory);
    }
  }
  for (size_t i = 5; i < pictures.size(); ++i) EXPECT_EQ(pictures[i], pictures[i % 5]) << i;
}

TEST_P(RealEngineTest, ABadValueRaisesTheMetric) {
  Textures textures(client_, 0);
  const d4r_view view = MakeView();
  for (const float value : {1.F, NAN, 1.F}) {
    SceneFrame scene = SceneAt(0);
    scene.color[30].y = value;
    ASSERT_EQ(Run(view, textures.Draw(scene, 0, 0)), D4R_OK);
  }
  EXPECT_EQ(daemon_.Metric("d4r_repaired_frames_total{engine=\"" + GetParam() + "\"}"), 1);
}

TEST_P(RealEngineTest, HundredsOfViewsLeaveNothingBehind) {
  Textures textures(client_, 0);
  const d4r_frame frame = textures.Draw(SceneAt(0, 0, {1, 1}), 0, 0);
  const double memory = MemoryInUse();
  const size_t descriptors = CountDescriptors(daemon_.pid());
  for (int i = 0; i < 250; ++i) {
    const d4r_view view = MakeView({2, 2}, {1, 1});
    ASSERT_EQ(Run(view, frame), D4R_OK);
    ASSERT_EQ(d4r_view_release(client_.get(), view), D4R_OK);
  }
  EXPECT_TRUE(Eventually([&] { return MemoryInUse() == memory; }));
  EXPECT_TRUE(Eventually([&] { return CountDescriptors(daemon_.pid()) <= descriptors; }));
  EXPECT_EQ(CountSharedMappings(daemon_.pid()), 1);
}

TEST_P(RealEngineTest, AReleasedViewWritesNothingThoughItsPlaceIsTaken) {
  Textures textures(client_, 0);
  const d4r_view released = MakeView();
  ASSERT_EQ(d4r_view_release(client_.get(), released), D4R_OK);
  MakeView();
  EXPECT_EQ(Run(released, textures.Draw(SceneAt(0), 0, 0)), D4R_ERROR_NOT_FOUND);
  PlayAlone(1);
  EXPECT_EQ(textures.CountOutputOtherThan(0), 0);
}

TEST_P(RealEngineTest, AfterAKillTheGameGetsAScaledFrameAndThenANewViewsFirst) {
  Textures textures(client_, 0);
  const d4r_view view = MakeView();
  ASSERT_EQ(Run(view, textures.Draw(SceneAt(5, 1), 0, 0)), D4R_OK);
  daemon_.Kill();
  const d4r_frame frame = textures.Draw(SceneAt(0), 0, 0);
  EXPECT_EQ(Run(view, frame), D4R_ERROR_NO_DAEMON);
  EXPECT_EQ(result_.picture, D4R_PICTURE_SCALED);
  Start();
  ASSERT_TRUE(Eventually([&] { return Run(view, frame) == D4R_OK; }));
  EXPECT_EQ(result_.engine, GetParam());
  EXPECT_EQ(textures.Output(0, 0), PlayAlone(1));
}

TEST_P(RealEngineTest, AChangingOutputSizeKeepsToItsRectangleAndTakesNoMemory) {
  constexpr float kGuard = -7;
  Textures textures(client_, kGuard);
  const d4r_view view = MakeView();
  const double memory = MemoryInUse();
  for (int i = 0; i < kFrames; ++i) {
    d4r_frame frame = textures.Draw(SceneAt(i), 0, 0);
    frame.output_width = 27 + 2 * i;
    frame.output_height = 17 + i;
    frame.reactive = std::exchange(frame.depth, {});
    frame.encoding = D4R_ENCODING_PQ;
    frame.sharpness = 1;
    ASSERT_EQ(Run(view, frame), D4R_OK) << client_.error();
    EXPECT_EQ(textures.CountOutputOtherThan(kGuard), frame.output_width * frame.output_height);
  }
  EXPECT_EQ(MemoryInUse(), memory);
}

std::vector<std::string> EngineNames() {
  std::vector<std::string> names;
  for (const EngineInfo& engine : ListEngines()) names.emplace_back(engine.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, RealEngineTest, testing::ValuesIn(EngineNames()),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace d4r
