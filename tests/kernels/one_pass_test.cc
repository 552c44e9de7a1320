// Engine Q's frame in one launch, and what the ops before it do for it alone.
#include <cmath>
#include <limits>

#include "engines/tools/scene/random_network.h"
#include "kernels/gpu/launch.h"
#include "kernels/ops/optional_rules.h"
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum PixelFormat;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr uint32_t kRepairedBefore = 41;
constexpr Extent kMarkedBefore = {17, 15};

int Area(Extent size) { return size.width * size.height; }

// Motion, in the image's units: `pan` and up to `spread` more. A share `wild` of it leaves the screen.
struct Movement {
  float pan_x = 1.25F, pan_y = -0.75F;
  float spread = 0.5F;
  float wild = 0;
};

// A value that replaces the first channel of an image's pixels, from the last one back at steps of `step`.
struct Flaw {
  std::string image;
  float value = 0;
  int step = 1 << 20;
};

struct Case {
  Sampling sampling = MakeSampling({23, 11}, {41, 19}, 0.31F, -0.2F);
  Movement movement;
  PixelFormat color = kRgba16F, depth = kR32F, motion = kRg16F, output = kRgba16F;
  int padding = 0;  // of every image's rows
  int offset = 0;   // of every image, from an aligned address
  bool motion_at_output_size = false;
  bool depth_is_one_row = false;  // as it is when the game has none
  bool depth_inverted = true;
  bool depth_is_distance = false;
  bool hdr = true;
  bool exposure_changed = true;  // with `hdr`
  Encoding encoding = Encoding::kNone;
  bool reset = false;
  float memory_scale = 1;
  bool slim = false;
  bool alpha = false;
  PixelFormat mask = kNone;
  bool marked_before = false;
  bool repeats = false;
  Flaw flaw;
  bool exposure_was_repaired = false;
};

class OnePassConformance : public ConformanceTest {
 protected:
  void Compare(const Case& given) {
    const Sampling& sampling = given.sampling;
    SCOPED_TRACE(testing::Message() << sampling.render.width << "x" << sampling.render.height << " to "
                                    << sampling.output.width << "x" << sampling.output.height << ", formats "
                                    << static_cast<int>(given.color) << " to "
                                    << static_cast<int>(given.output) << ", padding " << given.padding
                                    << ", offset " << given.offset << ", pan " << given.movement.pan_x
                                    << ", spread " << given.movement.spread);
    const Network network = MakeNetwork(given.slim);
    const OnePassOp op = SetImages(given);
    SetHistory(given);
    SetOptions(given);
    const float history_scale = given.hdr && given.exposure_changed ? 1.25F : 1;
    const FrameState state = {1,    given.hdr ? 1.5F : 1,   history_scale, given.exposure_was_repaired,
                              0.5F, given.depth_is_distance};
    Set("state", std::vector{state});
    Set("repaired", std::vector{kRepairedBefore});
    RunOnBoth([&](Addresses& at) { return Op{Place(op, given, at)}; }, &network);

    // Random controls make far steeper filters than trained ones do, which magnify the rounding of halves.
    ExpectHalvesNear("history color", {0.02F, 0.03F});
    ExpectHalvesNear("history memory", {0.01F, 0});
    ExpectTokensNear("history memory", 4, false, {0.008F, 0.03F});
    if (given.alpha) ExpectHalvesNear("history alpha", {2e-3F, 0});
    ExpectSameBytes("marks");
    if (given.output != kNone) ExpectOutputShowsHistory(given);

    const bool repaired = !given.flaw.image.empty() || given.exposure_was_repaired;
    EXPECT_EQ(OnDevice<uint32_t>("repaired"), kRepairedBefore + (repaired ? 1 : 0));
    const auto after = OnDevice<FrameState>("state");
    EXPECT_EQ(after.repaired, repaired ? kRepairCounted : 0);
    EXPECT_NEAR(after.peak / OnReference<FrameState>("state").peak, 1, 2e-3);
  }

  static HostImage MakeImage(Extent size, PixelFormat format, int padding,
                             const std::function<Float4()>& pixel) {
    std::vector<Float4> pixels(Area(size));
    std::ranges::generate(pixels, pixel);
    return {pixels, size, format, padding};
  }

  Float4 RandomColor(float least_blue, float most) {
    return {Uniform(0, most), Uniform(0, most), Uniform(least_blue, most), Uniform(0, 1)};
  }

 private:
  Network MakeNetwork(bool slim) {
    Network network = RandomNetwork({OnePassWeights()});
    auto& weights = std::get<OnePassWeights>(network.kind);
    if (slim) MakeSlim(weights);
    EXPECT_EQ(weights.IsSlim(), slim);
    return network;
  }

  // Its address is relative to its buffer.
  Image SetImage(const std::string& name, const Case& given, Extent size, PixelFormat format,
                 const std::function<Float4()>& pixel) {
    HostImage image = MakeImage(size, format, given.padding, pixel);
    for (int i = Area(size) - 1; name == given.flaw.image && i >= 0; i -= given.flaw.step)
      image.Set(i % size.width, i / size.width, {given.flaw.value, 0.5F, 0.5F, 1});
    image.bytes.insert(image.bytes.begin(), given.offset, 0xff);
    Set(name, image.bytes);
    return image.At(given.offset);
  }

  // Depth picks a quad's motion and motion picks its texels, so both are exact however a device rounds.
  OnePassOp SetImages(const Case& given) {
    const Extent render = given.sampling.render;
    const auto color = [&] {
      if (given.encoding == Encoding::kPq) return RandomColor(0, 0.6F);
      return given.hdr && given.encoding == Encoding::kNone ? RandomColor(-0.1F, 1.5F) : RandomColor(0, 1.1F);
    };
    // Few depths, so that ties are common.
    const auto depth = [&] {
      const float root = Floor(Uniform(12, 16)) / 32;
      const float nearness = root * root;
      return Float4{given.depth_is_distance ? 1 / nearness : given.depth_inverted ? nearness : 1 - nearness};
    };
    const auto motion = [&] {
      const Movement& movement = given.movement;
      const float spread = Uniform(0, 1) < movement.wild ? 16384 : movement.spread;
      const auto noise = [&] { return Floor(32 * Uniform(-spread, spread)) / 32; };
      return Float4{movement.pan_x + noise(), movement.pan_y + noise()};
    };
    const Extent motion_size = given.motion_at_output_size ? given.sampling.output : render;
    OnePassOp op = {
        .color = SetImage("color", given, render, given.color, color),
        .depth = SetImage("depth", given, {render.width, given.depth_is_one_row ? 1 : render.height},
                          given.depth, depth),
        .motion = SetImage("motion", given, motion_size, given.motion, motion),
        .sampling = given.sampling,
        .motion_size = motion_size,
        .motion_scale_x = 1.5F,
        .motion_scale_y = -2,
        .motion_offset_x = 0.75F,
        .motion_offset_y = -0.5F,
        .depth_inverted = given.depth_inverted,
        .hdr = given.hdr,
        .encoding = given.encoding,
        .reset = given.reset,
        .memory_scale = given.memory_scale,
        .limit = 0.8F,
        .previous_size = kMarkedBefore,
        .previous_jitter_x = -0.1F,
        .previous_jitter_y = 0.4F};
    if (given.depth_is_one_row) op.depth.pitch = 0;
    if (given.mask != kNone)
      op.mask = SetImage("mask", given, render, given.mask, [&] { return Float4{Uniform(-20, 1.5F)}; });
    if (given.output != kNone) {
      const HostImage output(given.sampling.output, given.output, given.padding);
      Poison("output", given.offset + output.bytes.size());
      op.output = output.At(given.offset);
    }
    return op;
  }

  void SetHistory(const Case& given) {
    const int quads = Area(QuadGrid(given.sampling));
    const int pixels = Area(given.sampling.output);
    SetHalves("previous color", 16 * quads,
              [&](int i) { return i % 4 == 3 ? Uniform(0.5F, 3) : Uniform(i % 4 == 2 ? -0.3F : 0, 1.2F); });
    SetHalves("previous memory", 4 * quads,
              [&](int i) { return i % 4 == 3 ? Uniform(0.4F, 0.55F) : Uniform(-1, 1); });
    SetHalves("previous alpha", pixels, [&](int /*index*/) { return Uniform(0, 1); });
    const auto poison = [&](const std::string& planes) {
      Poison(planes + " color", 32 * quads);
      Poison(planes + " memory", 8 * quads);
      Poison(planes + " alpha", 2 * pixels);
    };
    poison("history");
    if (given.reset) poison("previous");
  }

  void SetOptions(const Case& given) {
    Poison("marks", Area(given.sampling.render));
    std::vector<uint8_t> marks(Area(kMarkedBefore));
    for (uint8_t& mark : marks) mark = static_cast<uint8_t>(Clamp(Uniform(-12000, 400), 0.F, 255.F));
    Set("previous marks", marks);
    // Squares that are held, that wait to be, and that have changed.
    constexpr Repeats kKinds[] = {{7, 0, 1}, {7, 0, 1}, {7, 3, 1}, {7, 0, 1}, {7, 32, 0}};
    std::vector<Repeats> repeats(Area(RepeatGrid(given.sampling.render)));
    for (size_t i = 0; i < repeats.size(); ++i) repeats[i] = kKinds[i % std::size(kKinds)];
    Set("repeats", repeats);
  }

  static OnePassOp Place(OnePassOp op, const Case& given, Addresses& at) {
    op.weights = at["weights"];
    op.state = at["state"];
    op.repaired_frames = at["repaired"];
    op.color.address += at["color"];
    op.depth.address += at["depth"];
    op.motion.address += at["motion"];
    if (given.output != kNone) op.output.address += at["output"];
    op.previous = {at["previous color"], at["previous memory"]};
    op.history = {at["history color"], at["history memory"]};
    if (given.alpha) {
      op.previous_alpha = at["previous alpha"];
      op.alpha = at["history alpha"];
    }
    if (given.repeats) op.repeats = at["repeats"];
    if (given.mask != kNone) op.mask.address += at["mask"];
    if (given.marked_before) op.previous_marks = at["previous marks"];
    if (given.mask != kNone || given.marked_before) op.marks = at["marks"];
    return op;
  }

  // The device's own history, so that the tolerance is the output format's and not the network's.
  void ExpectOutputShowsHistory(const Case& given) {
    const Extent size = given.sampling.output;
    const HostImage layout(size, given.output, given.padding);
    const auto own = [&](const std::string& name) { return AddressOf(BytesOnDevice(name).data()); };
    const PresentOp present = {own("state"),
                               own("history color"),
                               given.alpha ? own("history alpha") : 0,
                               layout.At(AddressOf(BytesOnReference("output").data()) + given.offset),
                               size,
                               0,
                               given.encoding,
                               given.hdr};
    for (int i = 0; i < Area(size); ++i) RunPixel(present, i % size.width, i / size.width);
    const Tolerance step = given.output == kR11G11B10F                        ? Tolerance{1e-3F, 0.035F}
                           : given.output == kRgb9E5                          ? Tolerance{0.02F, 4e-3F}
                           : given.output == kRgba8 || given.output == kBgra8 ? Tolerance{4e-3F, 4e-3F}
                                                                              : Tolerance{1.1e-3F, 4e-3F};
    ExpectImageNear("output", layout, step, given.offset);
  }
};

TEST_P(OnePassConformance, AnySizeAndRatio) {
  for (const Sampling& sampling :
       {MakeSampling({1, 1}, {2, 2}, 0.1F, -0.4F), MakeSampling({7, 5}, {13, 9}, -0.5F, 0.5F),
        MakeSampling({35, 34}, {35, 34}, -0.27F, 0.44F), MakeSampling({32, 24}, {64, 48}, 0.5F, -0.5F),
        MakeSampling({47, 3}, {141, 9}, 0.31F, 0.2F), MakeSampling({5, 18}, {37, 20}, -0.12F, -0.35F)}) {
    Compare({.sampling = sampling});
  }
}

TEST_P(OnePassConformance, MoreTilesThanALargeGpuHasGroups) {
  if (!device_->info().is_gpu || device_->info().backend == "vulkan")
    GTEST_SKIP() << "no group of this device takes a second tile";
  Compare({.sampling = MakeSampling({640, 360}, {1280, 720}, 0.125F, -0.3F), .movement = {.wild = 0.001F}});
}

// On the wave model, groups take a second patch, and whole waves find their history away from the borders.
TEST_P(OnePassConformance, ManyPatches) {
  const Sampling sampling = MakeSampling({99, 17}, {198, 34}, 0.125F, -0.3F);
  Compare({.sampling = sampling, .movement = {.spread = 2}});
  Compare({.sampling = sampling, .color = kR11G11B10F, .output = kR11G11B10F, .mask = kR8Unorm});
}

// With these, a patch has the most samples that each GPU kernel has room for, and no quad reads the first.
TEST_P(OnePassConformance, TheLargestJitter) {
  for (const float jitter : {-1.F, 1.F}) {
    Compare({.sampling = MakeSampling({54, 13}, {80, 20}, jitter, -jitter), .motion = kRg32F});
    Compare({.sampling = MakeSampling({68, 20}, {68, 20}, jitter, jitter), .mask = kR8Unorm});
  }
}

TEST_P(OnePassConformance, AnyMotion) {
  for (const Movement& movement :
       {Movement{-0.5F, -0.25F, 0},  // none, with the op's offset
        Movement{-13, 4.5F, 0.5F}, Movement{.spread = 3}, Movement{.spread = 14}, Movement{.wild = 0.05F}}) {
    Compare({.sampling = MakeSampling({26, 18}, {50, 34}, -0.2F, 0.37F), .movement = movement});
  }
}

// Vulkan's shader has a warp of its own for this, away from the borders.
TEST_P(OnePassConformance, AtTheSameExposure) {
  Compare({.sampling = MakeSampling({50, 18}, {100, 36}, -0.2F, 0.37F),
           .movement = {.spread = 2},
           .exposure_changed = false});
}

TEST_P(OnePassConformance, IgnoresHistoryOnReset) {
  Compare({.reset = true});
  Compare({.reset = true, .alpha = true, .mask = kR8Unorm});
}

TEST_P(OnePassConformance, DropsAnotherEnginesMemory) { Compare({.memory_scale = 0}); }

TEST_P(OnePassConformance, SlimWeights) {
  Compare({.slim = true});
  Compare({.slim = true, .alpha = true});
}

TEST_P(OnePassConformance, EveryFormatAtAnyPitchAndAddress) {
  const Case formats[] = {{},
                          {.color = kRgba32F, .motion = kRg32F, .output = kRgba32F},
                          {.color = kR11G11B10F, .output = kR11G11B10F},
                          {.color = kRgb10A2, .depth = kR16Unorm, .motion = kRgba16F, .output = kRgb10A2},
                          {.color = kRgba8, .depth = kR24UnormX8, .motion = kRgba32F, .output = kBgra8},
                          {.color = kBgra8, .depth = kR16F, .output = kRgba8, .hdr = false},
                          {.color = kRgb9E5, .motion = kRg32F, .output = kRgb9E5}};
  for (Case given : formats) {
    // Rows of the first are multiples of 16 bytes in every format.
    given.sampling = MakeSampling({16, 3}, {28, 5}, 0.31F, -0.2F);
    Compare(given);
    given.sampling = MakeSampling({11, 3}, {19, 5}, 0.31F, -0.2F);
    given.padding = 5;
    given.offset = 3;
    Compare(given);
  }
  // The usual formats, as a rectangle of a larger image has them.
  Compare({.padding = 16, .offset = 8});
}

TEST_P(OnePassConformance, MotionAtOutputSize) { Compare({.motion_at_output_size = true}); }

TEST_P(OnePassConformance, AnyDepth) {
  Compare({.depth_is_one_row = true, .depth_inverted = false});
  Compare({.depth_is_distance = true});
}

TEST_P(OnePassConformance, CountsAFrameWithBadValuesOnce) {
  for (const Flaw& flaw : {Flaw{"color", NAN, 7}, Flaw{"color", -kInfinity}, Flaw{"depth", -2},
                           Flaw{"depth", kInfinity, 11}, Flaw{"motion", NAN}}) {
    SCOPED_TRACE(flaw.image);
    Compare({.sampling = MakeSampling({19, 5}, {35, 9}, -0.4F, -0.4F), .flaw = flaw});
  }
  Compare({.exposure_was_repaired = true});
  Compare({.encoding = Encoding::kSrgb, .flaw = {"color", -1, 13}, .exposure_was_repaired = true});
}

TEST_P(OnePassConformance, Encodings) {
  Compare({.color = kBgra8, .output = kBgra8, .encoding = Encoding::kSrgb});
  Compare({.color = kRgb10A2, .output = kRgb10A2, .encoding = Encoding::kPq});
}

TEST_P(OnePassConformance, Alpha) { Compare({.movement = {.spread = 3, .wild = 0.02F}, .alpha = true}); }

TEST_P(OnePassConformance, MasksNowAndBefore) {
  Compare({.padding = 1, .mask = kR8Unorm});
  Compare({.marked_before = true});
  Compare({.sampling = MakeSampling({33, 18}, {33, 18}, 0.4F, -0.45F), .mask = kR16F, .marked_before = true});
}

TEST_P(OnePassConformance, Repeats) { Compare({.repeats = true}); }

TEST_P(OnePassConformance, AllOptionsAtOnce) {
  Compare(
      {.encoding = Encoding::kSrgb, .alpha = true, .mask = kR8Unorm, .marked_before = true, .repeats = true});
}

TEST_P(OnePassConformance, NoOutput) {
  Compare({.output = kNone});
  Compare({.output = kNone, .alpha = true});
}

TEST_P(OnePassConformance, ExposureOfEncodedColor) {
  constexpr Extent kRender = {70, 41};
  const HostImage color = MakeImage(kRender, kRgb10A2, 0, [&] { return RandomColor(0, 0.6F); });
  Set("color", color.bytes);
  std::vector<float> gains;
  for (const Encoding encoding : {Encoding::kNone, Encoding::kSrgb, Encoding::kPq}) {
    Poison("state", sizeof(FrameState));
    RunOnBoth([&](Addresses& at) {
      return Op{ExposureOp{.color = color.At(at["color"]),
                           .state = at["state"],
                           .render = kRender,
                           .exposure_scale = 1,
                           .pre_exposure = 1,
                           .hdr = 1,
                           .reset = 1,
                           .encoding = encoding}};
    });
    const auto got = OnDevice<FrameState>("state");
    EXPECT_NEAR(got.gain / OnReference<FrameState>("state").gain, 1, 1e-3);
    EXPECT_NEAR(got.peak / OnReference<FrameState>("state").peak, 1, 1e-3);
    gains.push_back(got.gain);
  }
  EXPECT_GT(gains[1], 2 * gains[0]) << "sRGB is darker once it is linear";
}

TEST_P(OnePassConformance, RepeatWithoutVectors) {
  constexpr Extent kRender = {37, 9};
  HostImage color = MakeImage(kRender, kRgba16F, 0, [&] { return RandomColor(0, 1); });
  const auto repeat = [&](uint32_t first) {
    Set("color", color.bytes);
    RunOnBoth(
        [&](Addresses& at) { return Op{RepeatOp{color.At(at["color"]), 0, at["repeats"], kRender, first}}; });
    ExpectSameBytes("repeats");
    Set("repeats", BytesOnDevice("repeats"));
  };
  Poison("repeats", sizeof(Repeats) * Area(RepeatGrid(kRender)));
  repeat(1);
  EXPECT_EQ(OnDevice<Repeats>("repeats", 1).same, 0U);
  color.Set(7, 7, {2, 2, 2, 1});
  repeat(0);
  EXPECT_EQ(OnDevice<Repeats>("repeats", 0).same, 0U);
  EXPECT_EQ(OnDevice<Repeats>("repeats", 1).same, 1U);
}

TEST(OnePassLaunch, TakesAKernelWithRoomForItsSamplesOrNone) {
  const auto plan = [](Extent render, float jitter, DeviceAddress marks = 0) {
    const Op op = {OnePassOp{.sampling = MakeSampling(render, {2560, 1440}, 0, jitter), .marks = marks}};
    const gpu::Launch launch = gpu::PlanLaunch(op);
    return std::string(launch.refusal != nullptr ? "none" : launch.kernel.c_str());
  };
  EXPECT_EQ(plan({1712, 964}, -1), "one_pass");
  EXPECT_EQ(plan({1712, 964}, 0, 256), "one_pass_general");
  EXPECT_EQ(plan({1280, 980}, 0), "one_pass_general");
  EXPECT_EQ(plan({2560, 720}, 1), "one_pass_general");
  EXPECT_EQ(plan({2561, 1440}, 0), "none");
  EXPECT_EQ(plan({1280, 720}, 1.01F), "none");
  EXPECT_EQ(plan({1280, 720}, NAN), "none");
}

INSTANTIATE_TEST_SUITE_P(All, OnePassConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Vulkan, OnePassConformance, testing::ValuesIn(VulkanNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
