// The ops of optional_ops.h. Every device runs the same rules, so tests/engines/options_test.cc checks what
// they achieve.
#include <cmath>

#include "kernels/base/encodings.h"
#include "tests/kernels/conformance.h"

namespace d4r::test {
namespace {

using enum PixelFormat;

constexpr Tolerance kHalfStep = {2e-4F, 2e-3F};

int Area(Extent size) { return size.width * size.height; }

class OptionalConformance : public ConformanceTest {
 protected:
  HostImage SetImage(const std::string& name, Extent size, PixelFormat format, float low = 0, float high = 1,
                     int padding = 0) {
    std::vector<Float4> pixels(Area(size));
    for (Float4& p : pixels) p = {Uniform(low, high), Uniform(low, high), Uniform(low, high), Uniform(0, 1)};
    HostImage image(pixels, size, format, padding);
    Set(name, image.bytes);
    return image;
  }

  // Mostly zeros, as masks are.
  void SetMarks(const std::string& name, Extent size) {
    std::vector<uint8_t> marks(Area(size));
    for (uint8_t& mark : marks) mark = static_cast<uint8_t>(Clamp(Uniform(-4000, 400), 0.F, 255.F));
    Set(name, marks);
  }

  const Sampling sampling_ = MakeSampling({37, 7}, {70, 13}, 0.3F, -0.2F);
};

TEST(Encodings, AgreeWithTheirStandards) {
  struct Point {
    Encoding encoding;
    float linear, encoded;
  };
  for (const auto& [encoding, linear, encoded] : {Point{Encoding::kSrgb, 0, 0},
                                                  {Encoding::kSrgb, 0.002F, 0.02584F},
                                                  {Encoding::kSrgb, 0.21404F, 0.5F},
                                                  {Encoding::kSrgb, 1, 1},
                                                  {Encoding::kPq, 0, 0},
                                                  {Encoding::kPq, 0.01F, 0.14995F},
                                                  {Encoding::kPq, 1, 0.50808F},
                                                  {Encoding::kPq, 10, 0.75183F},
                                                  {Encoding::kPq, 100, 1}}) {
    EXPECT_NEAR(FromLinear(encoding, linear), encoded, 2e-5) << linear;
    EXPECT_NEAR(ToLinear(encoding, encoded), linear, 3e-4 * linear) << encoded;
  }
}

TEST_P(OptionalConformance, Decode) {
  for (const auto& [encoding, format] : {std::pair{Encoding::kSrgb, kBgra8}, {Encoding::kPq, kRgb10A2}}) {
    const HostImage color = SetImage("color", sampling_.render, format, 0, 1, 3);
    Poison("linear", 8 * Area(sampling_.render));
    const Encoding own = encoding;
    RunOnBoth([&](Addresses& at) {
      return Op{DecodeOp{color.At(at["color"]), at["linear"], sampling_.render, own}};
    });
    ExpectHalvesNear("linear", {1e-7F, 2e-3F});
  }
}

TEST_P(OptionalConformance, Resample) {
  constexpr Extent kFrom = {37, 14};
  SetImage("from", HistorySize(kFrom), kRgba16F);
  SetImage("from memory", Halved(HistorySize(kFrom)), kRgba16F, -1, 1);
  SetImage("from alpha", kFrom, kR16F);
  for (const Extent to : {Extent{70, 14}, {1, 14}, {37, 9}, kFrom}) {
    Poison("to", 8 * Area(HistorySize(to)));
    Poison("to memory", 2 * Area(HistorySize(to)));
    Poison("to alpha", 2 * Area(to));
    RunOnBoth([&](Addresses& at) {
      return Op{ResampleOp{{at["from"], at["from memory"]},
                           {at["to"], at["to memory"]},
                           at["from alpha"],
                           at["to alpha"],
                           kFrom,
                           to}};
    });
    for (const char* plane : {"to", "to memory", "to alpha"}) ExpectHalvesNear(plane, kHalfStep);
  }
}

TEST_P(OptionalConformance, Reactive) {
  const Extent render = sampling_.render;
  for (const PixelFormat format : {kR8Unorm, kR16F}) {
    const HostImage mask = SetImage("mask", render, format, -3, 1.5F, 1);
    SetImage("vectors", render, kRg32F, -20, 20);
    SetImage("past", render, kRgba16F);
    SetMarks("previous", {30, 9});
    Poison("marks", Area(render));
    Poison("drop", Area(render));
    RunOnBoth([&](Addresses& at) {
      return Op{ReactiveOp{mask.At(at["mask"]),
                           at["vectors"],
                           at["previous"],
                           at["marks"],
                           at["drop"],
                           at["past"],
                           sampling_,
                           {30, 9},
                           -0.1F,
                           0.4F,
                           0.8F}};
    });
    ExpectSameBytes("marks");
    ExpectSameBytes("drop");
    ExpectHalvesNear("past", kHalfStep);
  }
}

TEST_P(OptionalConformance, Forget) {
  SetMarks("drop", sampling_.render);
  SetImage("samples", sampling_.render, kRgba16F);
  SetImage("color", HistorySize(sampling_.output), kRgba16F);
  SetImage("memory", Halved(HistorySize(sampling_.output)), kRgba16F, -1, 1);
  RunOnBoth([&](Addresses& at) {
    return Op{ForgetOp{at["drop"], at["samples"], {at["color"], at["memory"]}, sampling_}};
  });
  ExpectHalvesNear("color", kHalfStep);
  ExpectHalvesNear("memory", kHalfStep);
}

TEST_P(OptionalConformance, RepeatAndHold) {
  const Extent render = sampling_.render;
  const Extent size = sampling_.output;
  const HostImage color = SetImage("color", render, kRgba16F);
  const auto repeat = [&](uint32_t first) {
    RunOnBoth([&](Addresses& at) {
      return Op{RepeatOp{color.At(at["color"]), at["vectors"], at["repeats"], render, first}};
    });
    ExpectSameBytes("repeats");
    ExpectSameBytes("vectors");
  };
  SetImage("vectors", render, kRg32F, 1, 2);
  std::vector<Repeats> repeats(Area(RepeatGrid(render)));
  Set("repeats", repeats);
  repeat(1);
  for (size_t i = 0; i < repeats.size(); i += 2) repeats[i] = {OnDevice<Repeats>("repeats", i).hash, 0};
  Set("repeats", repeats);
  repeat(0);
  EXPECT_EQ(OnDevice<float>("vectors"), 0);

  repeats[3].wait = 1;
  Set("repeats", repeats);
  Set("vectors", std::vector<float>(2 * Area(render)));
  SetMarks("drop", render);
  for (const char* plane : {"warped", "history"}) SetImage(plane, HistorySize(size), kRgba16F);
  for (const char* plane : {"previous alpha", "alpha"}) SetImage(plane, size, kR16F);
  RunOnBoth([&](Addresses& at) {
    return Op{HoldOp{at["repeats"], at["vectors"], at["drop"], at["warped"], at["history"],
                     at["previous alpha"], at["alpha"], sampling_}};
  });
  ExpectSameBytes("history");
  ExpectSameBytes("alpha");
}

TEST_P(OptionalConformance, Present) {
  const Extent size = sampling_.output;
  Set("state", std::vector{FrameState{1, 0.7F, 1, 0}});
  SetImage("history", HistorySize(size), kRgba16F, 0, 2);
  SetImage("alpha", size, kR16F);
  for (const Encoding encoding : {Encoding::kNone, Encoding::kSrgb, Encoding::kPq}) {
    const bool pq = encoding == Encoding::kPq;
    const HostImage output(size, pq ? kRgb10A2 : kRgba16F, 3);
    Set("output", output.bytes);
    RunOnBoth([&](Addresses& at) {
      return Op{PresentOp{at["state"], at["history"], pq ? 0 : at["alpha"], output.At(at["output"]), size,
                          pq ? 0 : 0.7F, encoding, 1}};
    });
    ExpectImageNear("output", output, {1.1e-3F, 2e-3F});
  }
}

TEST_P(OptionalConformance, Scale) {
  const HostImage color = SetImage("color", sampling_.render, kRgba16F, -0.1F, 3, 2);
  for (const int first : {0, 35}) {
    const HostImage output(sampling_.output, kRgba16F, 0, 0);
    Set("output", output.bytes);
    RunOnBoth([&](Addresses& at) {
      return Op{ScaleOp{color.At(at["color"]), output.At(at["output"]), sampling_, first, first == 0}};
    });
    ExpectImageNear("output", output, kHalfStep);
  }
}

TEST_P(OptionalConformance, Label) {
  LabelOp label = {.size = {2 * 32 * kLabelWords - 1, 2 * kLabelRows}, .dot_side = 2, .white = 1};
  for (auto& row : label.dots) {
    for (uint32_t& word : row) word = static_cast<uint32_t>(Uniform(0, 65536)) * 65537;
  }
  const HostImage output(label.size, kRgba8);
  Set("output", output.bytes);
  Set("state", std::vector{FrameState{1, 4, 1, 0}});
  RunOnBoth([&](Addresses& at) {
    label.output = output.At(at["output"]);
    label.state = at["state"];
    return Op{label};
  });
  ExpectSameBytes("output");
}

INSTANTIATE_TEST_SUITE_P(All, OptionalConformance, testing::ValuesIn(AllDeviceNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Vulkan, OptionalConformance, testing::ValuesIn(VulkanNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
