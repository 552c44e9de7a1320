// Games describe the same frame in many ways; the picture must not depend on which.
#include <cmath>

#include "tests/engines/view_runner.h"

namespace d4r::test {
namespace {

using enum PixelFormat;
using Conventions = EngineTest;

TEST_P(Conventions, MotionInOtherUnits) {
  const Picture plain = Play();
  for (const std::array<float, 2> scale : {std::array{64.F, 36.F}, {32.F, -18.F}, {-1.F, -1.F}}) {
    const Picture picture = Play([&](int /*index*/, SceneFrame& scene, Frame& settings) {
      for (Float4& motion : scene.motion) motion = {motion.x / scale[0], motion.y / scale[1]};
      settings.motion_scale = scale;
    });
    EXPECT_GT(Psnr(picture, plain), SamePicture()) << scale[0];
  }
}

TEST_P(Conventions, JitteredMotion) {
  std::array<float, 2> before = {};
  const Edit add_jitter = [&](int /*index*/, SceneFrame& scene, Frame& /*settings*/) {
    for (Float4& motion : scene.motion) {
      motion = {motion.x - scene.jitter[0] + before[0], motion.y - scene.jitter[1] + before[1]};
    }
    before = scene.jitter;
  };
  ViewDesc desc = kView;
  desc.motion_jittered = true;
  EXPECT_GT(Psnr(Play(add_jitter, desc), Play()), SamePicture());
  EXPECT_LT(Psnr(Play(add_jitter), Play()), SamePicture()) << "undeclared, it must show";
}

TEST_P(Conventions, MotionAtOutputSize) {
  ViewDesc desc = kView;
  desc.motion_at_output_size = true;
  const Edit enlarge = [](int /*index*/, SceneFrame& scene, Frame& /*settings*/) {
    Picture large(static_cast<size_t>(kOutput.width) * kOutput.height);
    for (size_t i = 0; i < large.size(); ++i) {
      const Float4 motion = scene.motion[i / kOutput.width / 2 * kRender.width + i % kOutput.width / 2];
      large[i] = {2 * motion.x, 2 * motion.y};
    }
    scene.motion = large;
  };
  const Picture plain = Play();
  EXPECT_GT(Psnr(Play(enlarge, desc), plain), SamePicture());

  desc.motion_jittered = true;
  std::array<float, 2> before = {};
  const Edit also_jittered_and_in_ndc = [&](int index, SceneFrame& scene, Frame& settings) {
    enlarge(index, scene, settings);
    settings.motion_scale = {kOutput.width / 2.F, kOutput.height / -2.F};
    for (Float4& motion : scene.motion) {
      motion = {(motion.x + 2 * (before[0] - scene.jitter[0])) / settings.motion_scale[0],
                (motion.y + 2 * (before[1] - scene.jitter[1])) / settings.motion_scale[1]};
    }
    before = scene.jitter;
  };
  EXPECT_GT(Psnr(Play(also_jittered_and_in_ndc, desc), plain), SamePicture());
}

TEST_P(Conventions, DepthEitherWayRound) {
  ViewDesc desc = kView;
  desc.depth_inverted = false;
  const Edit flip = [](int /*index*/, SceneFrame& scene, Frame& /*settings*/) {
    for (Float4& depth : scene.depth) depth.x = 1 - depth.x;
  };
  EXPECT_GT(Psnr(Play(flip, desc), Play()), SamePicture());
}

TEST_P(Conventions, FloatFormatsAtAnyPitch) {
  const Picture plain = Play();
  EXPECT_TRUE(SameBits(Play({}, kView, {.padding = 7}), plain));
  for (const PixelFormat format : {kRgba16F, kR11G11B10F, kRgb9E5}) {
    const Picture picture = Play({}, kView, {format, kRg16F, kR24UnormX8, format, 4});
    EXPECT_NEAR(LastFramePsnr(picture), LastFramePsnr(plain), 0.2) << static_cast<int>(format);
  }
}

TEST_P(Conventions, NoFormatMindsAnOddPitch) {
  const std::array colors = {kRgba16F, kRgba32F, kR11G11B10F, kRgb10A2, kRgba8, kBgra8, kRgb9E5};
  const std::array depths = {kR16F, kR16Unorm, kR24UnormX8, kR32F};
  for (size_t i = 0; i < colors.size(); ++i) {
    const auto play = [&](int padding) {
      const ViewDesc desc = {
          .output = {27, 14}, .max_render = {15, 9}, .depth_inverted = true, .alpha = true};
      ViewRunner runner =
          MakeRunner(desc, {colors[i], i % 2 == 0 ? kRg16F : kRg32F, depths[i % depths.size()],
                            colors[(i + 3) % colors.size()], padding});
      runner.Run(MovingScene{desc.output}.Render(desc.max_render, 0));
      return runner.Run(MovingScene{desc.output}.Render(desc.max_render, 1));
    };
    const Picture tight = play(0);
    for (const int padding : {1, 6}) EXPECT_TRUE(SameBits(play(padding), tight)) << i << ", " << padding;
  }
}

TEST_P(Conventions, LdrColor) {
  ViewDesc desc = kView;
  desc.hdr = false;
  const auto encode = [](Picture& picture, float power) {
    const auto channel = [&](float value) { return std::pow(std::min(value, 1.F), power); };
    for (Float4& p : picture) p = {channel(p.x), channel(p.y), channel(p.z), p.w};
  };
  const Edit darken = [](int /*index*/, SceneFrame& scene, Frame& /*settings*/) {
    scene.color = Scaled(scene.color, 0.4F);
  };
  const Picture reference = Scaled(scene_.Reference(kFrames - 1), 0.4F);
  const double hdr_quality = Psnr(Play(darken), reference);
  for (const PixelFormat format : {kRgb10A2, kRgba8, kBgra8}) {
    const Edit to_ldr = [&](int index, SceneFrame& scene, Frame& settings) {
      darken(index, scene, settings);
      encode(scene.color, 1 / 2.2F);
    };
    Picture picture = Play(to_ldr, desc, {.color = format, .output = format});
    encode(picture, 2.2F);
    EXPECT_GT(Psnr(picture, reference), hdr_quality - 1) << static_cast<int>(format);
  }
}

TEST_P(Conventions, AlphaIsUpscaledOnlyWhenAskedFor) {
  ViewDesc desc = kView;
  desc.alpha = true;
  const Picture with = Play({}, desc);
  const Picture without = Play();
  const Picture reference = scene_.Reference(kFrames - 1);
  double error = 0;
  for (size_t i = 0; i < with.size(); ++i) {
    error += std::abs(with[i].w - reference[i].w) / static_cast<double>(with.size());
    ASSERT_EQ(without[i].w, 1);
  }
  EXPECT_LT(error, 0.01);  // the discs, which are the alpha, cover a tenth
  EXPECT_GT(Psnr(with, without), SamePicture());
}

TEST_P(Conventions, UnusableExposureIsMeasured) {
  const Picture measured = Play();
  for (const float exposure : {NAN, INFINITY, 1e30F, -1.F, 1e-9F}) {
    EXPECT_TRUE(
        SameBits(Play([&](int, SceneFrame&, Frame& settings) { settings.exposure = exposure; }), measured))
        << exposure;
  }
  const Picture stated = Play([](int, SceneFrame&, Frame& settings) { settings.exposure = 3; });
  EXPECT_FALSE(SameBits(stated, measured));
  EXPECT_NEAR(LastFramePsnr(stated), LastFramePsnr(measured), 1);
}

TEST_P(Conventions, AnExposureImageIsUsedOrMeasuredAndABadOneCounted) {
  const SceneFrame frame = scene_.Render(kRender, 0);
  const Picture measured = MakeRunner().Run(frame);
  for (const float exposure : {0.F, NAN, INFINITY, 65504.F, -1.F}) {
    ViewRunner runner = MakeRunner();
    EXPECT_TRUE(SameBits(runner.Run(frame, {}, {.exposure = {{exposure}}}), measured)) << exposure;
    EXPECT_EQ(runner.view().repaired_frames(), exposure == 0 || exposure == 65504 ? 0U : 1U) << exposure;
  }
  EXPECT_TRUE(
      SameBits(MakeRunner().Run(frame, {}, {.exposure = {{3}}}), MakeRunner().Run(frame, {.exposure = 3})));
}

TEST_P(Conventions, TheLightMayJumpAThousandfold) {
  const double fresh = LastFramePsnr(
      Play([](int index, SceneFrame&, Frame& settings) { settings.reset = index == kFrames - 4; }));
  for (const float factor : {1e-3F, 1e3F}) {
    const Picture picture = Play([&](int index, SceneFrame& scene, Frame&) {
      if (index >= kFrames - 4) scene.color = Scaled(scene.color, factor);
    });
    EXPECT_GT(LastFramePsnr(Scaled(picture, 1 / factor)), fresh - 1) << factor;
  }
}

TEST_P(Conventions, VeryBrightAndVeryDarkScenesKeepScaleAndQuality) {
  const Picture plain = Play();
  for (const float factor : {1e-3F, 1e3F, 1e-9F}) {
    const Picture picture =
        Play([&](int, SceneFrame& scene, Frame&) { scene.color = Scaled(scene.color, factor); });
    EXPECT_GT(Psnr(Scaled(picture, 1 / factor), plain), SamePicture()) << factor;
  }
}

TEST_P(Conventions, PreExposureMayJump) {
  const auto factor = [](int index) { return std::array{1.F, 300.F, 0.01F}[index % 3]; };
  ViewRunner steady = MakeRunner();
  ViewRunner jumping = MakeRunner();
  for (int index = 0; index < kFrames; ++index) {
    SceneFrame frame = scene_.Render(kRender, index);
    const Picture expected = steady.Run(frame);
    frame.color = Scaled(frame.color, factor(index));
    const Picture picture = jumping.Run(frame, {.pre_exposure = factor(index)});
    EXPECT_GT(Psnr(Scaled(picture, 1 / factor(index)), expected), SamePicture()) << "frame " << index;
  }
}

TEST_P(Conventions, ExposureMayJump) {
  const Picture picture =
      Play([](int index, SceneFrame&, Frame& settings) { settings.exposure = index % 2 == 0 ? 0.4F : 2; });
  EXPECT_NEAR(LastFramePsnr(picture), LastFramePsnr(Play()), 1);
}

INSTANTIATE_TEST_SUITE_P(K, Conventions, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(M, Conventions, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(RR, Conventions, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(E, Conventions, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Q, Conventions, testing::ValuesIn(BackendNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
