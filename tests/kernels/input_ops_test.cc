// The ops that read the game's images.
#include <cmath>
#include <limits>

#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum PixelFormat;

class InputConformance : public ConformanceTest {
 protected:
  HostImage SetImage(const std::string& name, Extent size, PixelFormat format, int padding, float low,
                     float high, bool with_bad_values = false) {
    constexpr float kInfinity = std::numeric_limits<float>::infinity();
    HostImage image(size, format, padding);
    for (int i = 0; i < size.width * size.height; ++i) {
      Float4 pixel = {Uniform(low, high), Uniform(low, high), Uniform(low, high), Uniform(0, 1)};
      if (with_bad_values && Uniform(0, 1) < 0.05F)
        pixel.x = std::array{NAN, kInfinity, -kInfinity, -2.F, 65504.F}[i % 5];
      image.Set(i % size.width, i / size.width, pixel);
    }
    Set(name, image.bytes);
    return image;
  }

  void CompareIngest(std::array<PixelFormat, 3> formats, int padding, Extent render, Extent motion_size,
                     bool bad, uint32_t distance = 0) {
    SCOPED_TRACE(testing::Message() << "colour format " << static_cast<int>(formats[0]) << ", padding "
                                    << padding);
    const HostImage color = SetImage("color", render, formats[0], padding, -1, 3, bad);
    const HostImage depth = SetImage("depth", render, formats[1], padding, distance != 0 ? -50 : 0, 1, bad);
    const HostImage motion = SetImage("motion", motion_size, formats[2], padding, -9, 9, bad);
    Set("state", std::vector{FrameState{1, 0.7F, 1, 0, 1, distance}});
    Poison("samples", 8 * render.width * render.height);
    Poison("vectors", 8 * render.width * render.height);
    RunOnBoth([&](Addresses& at) {
      return Op{IngestOp{color.At(at["color"]), depth.At(at["depth"]), motion.At(at["motion"]), at["state"],
                         at["samples"], at["vectors"], render, motion_size, 1.5F, -2, 0.25F, -0.5F,
                         padding == 0 ? 1U : 0U, formats[0] == kRgba8 ? 0U : 1U}};
    });
    ExpectHalvesNear("samples", {1e-6F, 1.1e-3F});
    ExpectFloatsNear("vectors", {1e-5F, 1e-6F});
    EXPECT_EQ(OnDevice<FrameState>("state").repaired != 0, bad);
    EXPECT_NEAR(OnDevice<FrameState>("state").peak, OnReference<FrameState>("state").peak, 1e-6);
  }
};

TEST_P(InputConformance, Exposure) {
  for (const Extent render : {Extent{1, 1}, Extent{70, 41}}) {
    for (const float stated : {0.F, 0.9F, 1e20F, NAN}) {
      const HostImage color = SetImage("color", render, kRgba16F, 0, 0.01F, 2, render.width > 1);
      Set("state", std::vector{FrameState{5, 5, 1, 1}});
      Set("exposure", std::vector{stated});
      RunOnBoth([&](Addresses& at) {
        return Op{ExposureOp{
            color.At(at["color"]), {at["exposure"], 4, kR32F}, at["state"], render, 0, 2, 3, 1, 0}};
      });
      const auto got = OnDevice<FrameState>("state");
      const auto wanted = OnReference<FrameState>("state");
      EXPECT_NEAR(got.exposure / wanted.exposure, 1, 1e-4);
      EXPECT_NEAR(got.gain / wanted.gain, 1, 1e-4);
      EXPECT_NEAR(got.history_scale / wanted.history_scale, 1, 1e-4);
      EXPECT_EQ(got.repaired != 0, std::isnan(stated));
    }
  }
}

TEST_P(InputConformance, AStatedExposureIsBelievedIfItShowsAnything) {
  constexpr Extent kRender = {32, 32};
  // The upper half has one level and the lower another, and one pixel is a lamp.
  const auto gain = [&](float upper, float lower, float lamp, float stated) {
    HostImage color(kRender, kRgba32F, 0);
    for (int i = 0; i < 32 * 32; ++i) {
      const float value = i == 77 ? lamp : i < 16 * 32 ? upper : lower;
      color.Set(i % 32, i / 32, {value, value, value, 1});
    }
    Set("color", color.bytes);
    Poison("state", sizeof(FrameState));
    RunOnBoth([&](Addresses& at) {
      return Op{ExposureOp{color.At(at["color"]), {}, at["state"], kRender, stated, 1, 1, 1, 1}};
    });
    return OnDevice<FrameState>("state").gain;
  };
  EXPECT_NEAR(gain(1e-8F, 1e-8F, 50, 2), 2, 1e-5) << "a lamp at night";
  EXPECT_NEAR(gain(5000, 0.1F, 0, 2), 2, 1e-5) << "a room with a window";
  EXPECT_NEAR(gain(1e-4F, 1e-4F, 0, 2), 2500, 3) << "all black";
  EXPECT_NEAR(gain(250, 250, 0, 2), 1e-3, 1e-6) << "all white";
  EXPECT_NEAR(gain(1e-8F, 1e-8F, 50, 0) * 50, 4096, 1) << "a measured one yields to the lamp";
  EXPECT_NEAR(gain(1e-5F, 1e-5F, 32768, 5000), 128, 0.1) << "a stated one only as far as it must";
  EXPECT_NEAR(gain(0.25F, 0.25F, 1e30F, 0), 1, 0.1) << "rubbish darkens nothing";
}

TEST_P(InputConformance, ADistanceIsToldFromBadDepth) {
  constexpr Extent kRender = {32, 32};
  const HostImage color = SetImage("color", kRender, kRgba16F, 0, 0, 1);
  const auto is_distance = [&](float value, int count, uint32_t inverted, uint32_t before) {
    std::vector<float> depth(32 * 32, 0.5F);
    std::fill_n(depth.begin(), count, value);
    Set("depth", depth);
    Set("state", std::vector{FrameState{1, 1, 1, 0, 1, before}});
    RunOnBoth([&](Addresses& at) {
      return Op{ExposureOp{color.At(at["color"]),
                           {},
                           at["state"],
                           kRender,
                           0,
                           1,
                           1,
                           1,
                           0,
                           {at["depth"], 128, kR32F},
                           inverted}};
    });
    return OnDevice<FrameState>("state").depth_is_distance != 0;
  };
  EXPECT_TRUE(is_distance(3, 100, 0, 0));
  EXPECT_TRUE(is_distance(-3, 100, 1, 0));
  EXPECT_FALSE(is_distance(3, 100, 1, 0));
  EXPECT_FALSE(is_distance(1.0001F, 900, 0, 0));
  EXPECT_FALSE(is_distance(65504, 9, 0, 0));
  EXPECT_TRUE(is_distance(3, 9, 0, 1));
  EXPECT_FALSE(is_distance(3, 0, 0, 1));
}

TEST_P(InputConformance, IngestsADistance) {
  CompareIngest({kRgba16F, kR32F, kRg16F}, 0, {37, 5}, {37, 5}, true, 1);
}

TEST_P(InputConformance, IngestsEveryFormatAtAnyPitch) {
  const std::array<PixelFormat, 3> sets[] = {{kRgba16F, kR32F, kRg16F},       {kRgba16F, kR32F, kRg32F},
                                             {kRgba32F, kR32F, kRg32F},       {kR11G11B10F, kR32F, kRg16F},
                                             {kRgb10A2, kR16Unorm, kRgba16F}, {kRgba8, kR24UnormX8, kRgba32F},
                                             {kBgra8, kR16F, kRg16F},         {kRgb9E5, kR32F, kRg32F}};
  for (const auto& formats : sets) {
    for (const int padding : {0, 3}) CompareIngest(formats, padding, {131, 6}, {131, 6}, false);
  }
}

TEST_P(InputConformance, IngestRepairsBadValues) {
  CompareIngest({kRgba16F, kR32F, kRg16F}, 0, {37, 21}, {37, 21}, true);
  CompareIngest({kRgba32F, kR32F, kRg32F}, 16, {37, 21}, {37, 21}, true);
}

TEST_P(InputConformance, IngestsMotionAtOutputSize) {
  CompareIngest({kRgba16F, kR32F, kRg16F}, 0, {20, 9}, {33, 17}, false);
}

TEST_P(InputConformance, Alpha) {
  const Sampling sampling = MakeSampling({77, 7}, {133, 13}, 0.3F, -0.2F);
  const HostImage color = SetImage("color", sampling.render, kRgba16F, 0, 0, 1);
  SetImage("vectors", sampling.render, kRg32F, 0, -20, 20);
  SetImage("samples", sampling.render, kRgba16F, 0, 0, 1);
  SetHalves("previous", 133 * 13, [&](int /*index*/) { return Uniform(0, 1); });
  for (const uint32_t reset : {0, 1}) {
    Poison("alpha", 2 * 133 * 13);
    RunOnBoth([&](Addresses& at) {
      return Op{AlphaOp{color.At(at["color"]), at["vectors"], at["previous"], at["alpha"], sampling, reset,
                        at["samples"]}};
    });
    ExpectHalvesNear("alpha", {1e-3F, 0});
  }
}

INSTANTIATE_TEST_SUITE_P(All, InputConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Vulkan, InputConformance, testing::ValuesIn(VulkanNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
