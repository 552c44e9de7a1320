// Sizes, history and bad values.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "kernels/backends/open_device.h"
#include "kernels/reference/reference.h"
#include "tests/engines/view_runner.h"

namespace d4r::test {
namespace {

using testing::HasSubstr;
using Frames = EngineTest;

TEST_P(Frames, FlatGreyStaysFlatAtAnySize) {
  const std::pair<Extent, Extent> sizes[] = {{{1, 1}, {1, 1}},      {{1, 1}, {2, 2}},
                                             {{7, 5}, {13, 9}},     {{33, 17}, {33, 17}},
                                             {{21, 2}, {65, 7}},    {{1705, 960}, {2560, 1440}},
                                             {{2731, 1}, {8192, 3}}};
  for (const auto& [render, output] : sizes) {
    ViewRunner runner = MakeRunner({.output = output, .max_render = render});
    for (int index = 0; index < (output.height > 100 ? 2 : 6); ++index) {
      SceneFrame frame = MovingScene{output}.Render(render, index);
      std::ranges::fill(frame.color, Float4{0.5F, 0.5F, 0.5F, 1});
      std::ranges::fill(frame.diffuse_albedo, Float4{0.3F, 0.3F, 0.3F, 1});
      for (const Float4& p : runner.Run(frame)) {
        ASSERT_NEAR(p.x, 0.5, 1e-3) << output.width << "x" << output.height << ", frame " << index;
        ASSERT_NEAR(p.z, 0.5, 1e-3);
      }
    }
  }
}

TEST_P(Frames, EveryPixelIsWrittenAtRandomSizesAndRatios) {
  std::mt19937 random(8);
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  for (int trial = 0; trial < 30; ++trial) {
    const Extent render = {between(1, 24), between(1, 24)};
    const Extent output = {between(render.width, 3 * render.width),
                           between(render.height, 3 * render.height)};
    ViewRunner runner = MakeRunner({.output = output, .max_render = render, .alpha = true});
    for (int index = 0; index < 2; ++index) {
      SceneFrame frame = MovingScene{output}.Render(render, index);
      std::ranges::fill(frame.color, Float4{0.18F, 0.18F, 0.18F, 0.18F});
      std::ranges::fill(frame.diffuse_albedo, Float4{0.3F, 0.3F, 0.3F, 1});
      for (const Float4& p : runner.Run(frame)) {
        for (const float value : {p.x, p.y, p.z, p.w}) ASSERT_NEAR(value, 0.18, 1e-3) << "trial " << trial;
      }
    }
  }
}

TEST_P(Frames, BadSizesAreRefusedByName) {
  const auto message = [&](Extent render, Extent output) {
    return std::string(engine_->CreateView({.output = output, .max_render = render}).status().message());
  };
  EXPECT_THAT(message({4, 4}, {0, 8}), HasSubstr("output size 0x8 is empty"));
  EXPECT_THAT(message({0, 4}, {8, 8}), HasSubstr("render size 0x4 is empty"));
  EXPECT_THAT(message({4097, 4}, {8193, 8}), HasSubstr("limit of 8192"));
  EXPECT_THAT(message({9, 8}, {8, 8}), HasSubstr("larger than the output"));
  EXPECT_THAT(message({10, 10}, {40, 30}), HasSubstr("ratio must be from 1 to 3"));
}

TEST_P(Frames, ARefusedFrameKeepsTheHistory) {
  ViewRunner runner = MakeRunner();
  Picture picture;
  for (int index = 0; index < kFrames; ++index) {
    SceneFrame bad = scene_.Render(kRender, index);
    bad.jitter[0] = NAN;
    EXPECT_THAT([&] { runner.Run(bad); }, testing::ThrowsMessage<std::exception>(HasSubstr("jitter")));
    picture = runner.Run(scene_.Render(kRender, index));
  }
  EXPECT_TRUE(SameBits(picture, Play()));
}

TEST_P(Frames, ASuccessorContinuesTheHistory) {
  ViewRunner runner = MakeRunner();
  Picture picture;
  for (int index = 0; index < kFrames; ++index) {
    if (index % 5 == 0) runner.SwitchTo(*engine_);
    picture = runner.Run(scene_.Render(kRender, index));
  }
  // RR's light has a history of its own, which starts again.
  EXPECT_EQ(SameBits(picture, Play()), engine_name_ != "RR");
  EXPECT_NEAR(LastFramePsnr(picture), LastFramePsnr(Play()), 1);
  EXPECT_THAT(
      engine_->CreateView({.output = kRender, .max_render = kRender}, &runner.view()).status().message(),
      HasSubstr("predecessor"));
}

TEST_P(Frames, HistoryPaysAtEveryRatio) {
  for (const Extent render : {Extent{128, 72}, {98, 55}, {85, 48}, {64, 36}, {43, 24}}) {
    const ViewDesc desc = {.output = kOutput, .max_render = render, .depth_inverted = true};
    const Picture alone = Play([](int, SceneFrame&, Frame& settings) { settings.reset = true; }, desc);
    EXPECT_GT(LastFramePsnr(Play({}, desc)), LastFramePsnr(alone) + 3) << render.width;
  }
}

TEST_P(Frames, RenderSizeMayChangeEachFrame) {
  const ViewDesc desc = {.output = kOutput, .max_render = {90, 50}, .depth_inverted = true};
  const Edit resize = [&](int index, SceneFrame& scene, Frame& /*settings*/) {
    scene = scene_.Render({58 + index * 5 % 13, 33 + index * 3 % 7}, index);
  };
  const Picture picture = Play(resize, desc);
  EXPECT_GT(LastFramePsnr(picture), LastFramePsnr(Play()) - 1.5);
  EXPECT_TRUE(SameBits(Play(resize, desc, {.padding = 512}), picture)) << "NaN beside the active size";
}

TEST_P(Frames, AResetIsExactlyANewView) {
  const SceneFrame next = MovingScene{kOutput, 1, 1}.Render(kRender, 5);
  const Picture after_reset = Play([&](int index, SceneFrame& scene, Frame& settings) {
    if (index == kFrames - 1) scene = next;
    settings.reset = index == kFrames - 1;
  });
  EXPECT_TRUE(SameBits(after_reset, MakeRunner().Run(next)));
}

TEST_P(Frames, AResetRunsTheUsualOpsAndForgetsAlphaJitterAndExposure) {
  ViewDesc desc = kView;
  desc.alpha = desc.motion_jittered = true;
  ViewRunner runner = MakeRunner(desc);
  for (int index = 0; index < 3; ++index) runner.Run(scene_.Render(kRender, index), {.exposure = 1.2F});
  const std::vector<size_t> usual = runner.ops();
  ViewRunner fresh = MakeRunner(desc);
  for (int index = 0; index < 2; ++index) {
    const SceneFrame next = MovingScene{kOutput, 1, 1}.Render(kRender, 7 + index);
    EXPECT_TRUE(SameBits(runner.Run(next, {.reset = index == 0}), fresh.Run(next))) << index;
    EXPECT_EQ(runner.ops(), usual);
  }
}

TEST_P(Frames, AnUnannouncedCutIsGoneInThreeFrames) {
  const auto cut = [&](bool announced) {
    return LastFramePsnr(Play([&](int index, SceneFrame& scene, Frame& settings) {
      if (index < kFrames - 3) scene = MovingScene{kOutput, 1, 1}.Render(kRender, index);
      settings.reset = announced && index == kFrames - 3;
    }));
  };
  EXPECT_GT(cut(false), cut(true) - 1);
}

TEST_P(Frames, BadValuesDoLocalAndBriefDamage) {
  constexpr int kBadFrame = kFrames - 5;
  std::vector<Picture> clean(kFrames);
  ViewRunner clean_runner = MakeRunner();
  for (int index = 0; index < kFrames; ++index)
    clean[index] = clean_runner.Run(scene_.Render(kRender, index));
  EXPECT_EQ(clean_runner.view().repaired_frames(), 0U);
  const auto lower_half = [](const Picture& picture) {
    return Picture(picture.begin() + std::ssize(picture) / 2, picture.end());
  };

  for (const auto plane : {&SceneFrame::color, &SceneFrame::depth, &SceneFrame::motion}) {
    for (const float bad : {NAN, INFINITY, -INFINITY, 65504.F, -3.F}) {
      SCOPED_TRACE(testing::Message()
                   << bad << (plane == &SceneFrame::color ? " in colour" : " in depth or motion"));
      if (bad == -3 && plane == &SceneFrame::color) continue;  // no fault: see rules_test.cc
      ViewRunner runner = MakeRunner();
      Picture picture;
      for (int index = 0; index < kFrames; ++index) {
        SceneFrame frame = scene_.Render(kRender, index);
        for (int i = 0; index == kBadFrame && i < 9; ++i)
          (frame.*plane)[(4 + i / 3) * kRender.width + 50 + i % 3] = {bad, bad, bad, 1};
        picture = runner.Run(frame);
        ASSERT_TRUE(FiniteAndNotNegative(picture)) << "frame " << index;
        EXPECT_GT(Psnr(lower_half(picture), lower_half(clean[index])), 42) << "frame " << index;
      }
      EXPECT_GT(Psnr(picture, clean.back()), 42);
      const bool illegal = !std::isfinite(bad) || (bad < 0 && plane != &SceneFrame::motion);
      EXPECT_EQ(runner.view().repaired_frames(), illegal ? 1U : 0U);
    }
  }
}

TEST_P(Frames, BadAlphaIsGoneInFourFrames) {
  ViewDesc desc = kView;
  desc.alpha = true;
  const Picture clean = Play({}, desc);
  for (const float bad : {NAN, INFINITY, 65504.F, -3.F}) {
    const Picture picture = Play(
        [&](int index, SceneFrame& scene, Frame& /*settings*/) {
          for (int i = 0; index == kFrames - 5 && i < 9; ++i)
            scene.color[(4 + i / 3) * kRender.width + 50 + i % 3].w = bad;
        },
        desc);
    ASSERT_TRUE(FiniteAndNotNegative(picture)) << bad;
    for (size_t i = 0; i < picture.size(); ++i) ASSERT_NEAR(picture[i].w, clean[i].w, 0.01) << bad;
  }
}

TEST_P(Frames, AFrameOfNanIsBlackAndForgotten) {
  const auto spoil = [&](int which) {
    return Play([&](int index, SceneFrame& scene, Frame& settings) {
      if (index != which) return;
      for (auto* plane : {&scene.color, &scene.depth, &scene.motion})
        std::ranges::fill(*plane, Float4{NAN, NAN, NAN, NAN});
      settings.pre_exposure = settings.exposure = NAN;
    });
  };
  EXPECT_TRUE(FiniteAndNotNegative(spoil(kFrames - 1)));
  EXPECT_NEAR(LastFramePsnr(spoil(0)), LastFramePsnr(Play()), 1);
}

TEST_P(Frames, DeepShadowSurvivesUnderABrightSky) {
  constexpr float kShadow = 1e-5F;
  const auto ground = [](const Picture& picture) {
    return Picture(picture.end() - std::ssize(picture) / 3, picture.end());
  };
  const Picture picture = Play([](int /*index*/, SceneFrame& scene, Frame& /*settings*/) {
    scene.color = Scaled(scene.color, kShadow);
    const auto sky = std::ssize(scene.color) / 3;
    std::fill_n(scene.color.begin(), sky, Float4{2, 3, 5, 1});
    for (auto* plane : {&scene.depth, &scene.diffuse_albedo, &scene.specular_albedo, &scene.normals}) {
      std::fill_n(plane->begin(), sky, Float4{});
    }
  });
  EXPECT_NEAR(picture[kOutput.width * 4 + 9].z, 5, 0.05);
  // Turned up, the shadow is no worse than one frame of it in daylight.
  const Picture reference = ground(scene_.Reference(kFrames - 1));
  const Picture alone = MakeRunner().Run(scene_.Render(kRender, kFrames - 1));
  EXPECT_GT(Psnr(Scaled(ground(picture), 1 / kShadow), reference), Psnr(ground(alone), reference) - 3);
}

TEST_P(Frames, TakesOverAnotherEnginesHistory) {
  const auto other =
      Check(LoadEngine(engine_name_ == "K" ? "M" : "K", *device_, DefaultDataDir() / "weights"));
  ViewRunner stays(*device_, *other, kView);
  ViewRunner switches(*device_, *other, kView);
  for (int index = 0; index + 1 < kFrames; ++index) {
    for (ViewRunner* runner : {&stays, &switches}) runner->Run(scene_.Render(kRender, index));
  }
  switches.SwitchTo(*engine_);
  const SceneFrame last = scene_.Render(kRender, kFrames - 1);
  EXPECT_GT(LastFramePsnr(switches.Run(last)),
            std::min(LastFramePsnr(stays.Run(last)), LastFramePsnr(Play())) - 1);
}

TEST_P(Frames, AStillCameraConvergesAndStaysThere) {
  const MovingScene still = {kOutput, 0};
  const Picture reference = still.Reference(0);
  const auto mean_green = [](const Picture& picture) {
    double sum = 0;
    for (const Float4& pixel : picture) sum += pixel.y;
    return sum / static_cast<double>(picture.size());
  };
  ViewRunner runner = MakeRunner();
  std::vector<Picture> pictures(1000);
  for (int index = 0; index < 1000; ++index) pictures[index] = runner.Run(still.Render(kRender, index));
  // Frames 103, 487 and 999 have the same jitter.
  EXPECT_GT(Psnr(pictures[103], reference), Psnr(pictures[3], reference) + 3);
  EXPECT_GT(Psnr(pictures[999], reference), Psnr(pictures[103], reference) - 0.5);
  EXPECT_GT(Psnr(pictures[999], reference), Psnr(pictures[487], reference) - 0.1) << "drift";
  EXPECT_NEAR(mean_green(pictures[999]) / mean_green(reference), 1, 0.02);
  EXPECT_GT(Psnr(pictures[999], pictures[998]), 45) << "shimmer";
  const auto worst_error = [&](const Picture& picture) {
    float worst = 0;
    for (size_t i = 0; i < picture.size(); ++i) {
      worst = std::max(worst,
                       std::abs(picture[i].y / (1 + picture[i].y) - reference[i].y / (1 + reference[i].y)));
    }
    return worst;
  };
  EXPECT_LT(worst_error(pictures[999]), worst_error(pictures[103]) + 0.02) << "ringing";
  for (const auto channel : {&Float4::x, &Float4::z}) {
    const auto mean = [&](const Picture& picture) {
      return std::transform_reduce(picture.begin(), picture.end(), 0.0, std::plus(), std::mem_fn(channel));
    };
    EXPECT_NEAR(mean(pictures[999]) / mean(pictures[103]), 1, 0.005) << "drift in hue";
  }
}

INSTANTIATE_TEST_SUITE_P(K, Frames, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(M, Frames, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(RR, Frames, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(E, Frames, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Q, Frames, testing::ValuesIn(BackendNames()), NameOfDevice);

using WholeFrame = EngineTest;

TEST_P(WholeFrame, AgreesWithTheReference) {
  const ViewDesc desc = {.output = {45, 30}, .max_render = {26, 17}, .depth_inverted = true};
  const auto plain_device = reference::MakeDevice();
  const auto plain_engine = Check(LoadEngine(engine_name_, *plain_device, DefaultDataDir() / "weights"));
  ViewRunner plain(*plain_device, *plain_engine, desc);
  ViewRunner runner = MakeRunner(desc);
  for (int index = 0; index < 3; ++index) {
    const SceneFrame frame = MovingScene{desc.output}.Render(desc.max_render, index);
    EXPECT_GT(Psnr(runner.Run(frame), plain.Run(frame)), UsesFp8() ? 42 : 58) << "frame " << index;
  }
}

INSTANTIATE_TEST_SUITE_P(K, WholeFrame, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(M, WholeFrame, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(RR, WholeFrame, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(E, WholeFrame, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Q, WholeFrame, testing::ValuesIn(AllDeviceNames()), NameOfDevice);

// What a view takes from its device.
size_t BytesOfView(const char* name, Extent render, Extent output) {
  const auto device = reference::MakeDevice();
  const auto engine = Check(LoadEngine(name, *device, DefaultDataDir() / "weights"));
  const size_t before = Check(device->MemoryInUse());
  const auto view = Check(engine->CreateView({.output = output, .max_render = render}));
  const size_t taken = Check(device->MemoryInUse()) - before;
  EXPECT_NEAR(view->device_bytes(), taken, 256) << name;
  return taken;
}

TEST(ViewMemory, OfEIsLessThanKs) {
  for (const Extent size : {Extent{129, 73}, {1280, 800}})
    EXPECT_LT(BytesOfView("E", size, size), BytesOfView("K", size, size));
}

TEST(ViewMemory, OfQIsAtMost175MegabytesAt4K) {
  EXPECT_LE(BytesOfView("Q", {1920, 1080}, {3840, 2160}), 175'000'000U);
}

}  // namespace
}  // namespace d4r::test
