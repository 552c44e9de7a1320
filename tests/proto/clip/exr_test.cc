// EXR as other tools write it.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStandardAttributes.h>

#include <string>
#include <vector>

#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pointwise;
using Box = Imath::Box2i;

constexpr Size kSize = {20, 14};
const Box kWhole({0, 0}, {19, 13});
const Imf::Chromaticities kRec2020({0.708f, 0.292f}, {0.17f, 0.797f}, {0.131f, 0.046f}, {0.3127f, 0.329f});

struct ExrTest : ::testing::Test {
  // Floats that fill the header's data window, which the pictures have the size of.
  void Write(const std::vector<ExrLayer>& layers) const {
    Imf::Header with_channels = header;
    Imf::FrameBuffer buffer;
    for (const ExrLayer& layer : layers) {
      const size_t stride = layer.picture->channels * sizeof(float);
      for (size_t c = 0; c < layer.names.size(); ++c) {
        with_channels.channels().insert(layer.names[c], Imf::Channel(Imf::FLOAT));
        buffer.insert(layer.names[c],
                      Imf::Slice::Make(Imf::FLOAT, &layer.picture->values[c], header.dataWindow(), stride,
                                       stride * layer.picture->size.width));
      }
    }
    Imf::OutputFile file(frame.exr.c_str(), with_channels);
    file.setFrameBuffer(buffer);
    file.writePixels(layers[0].picture->size.height);
  }

  void WriteAs(const std::vector<std::string>& color = {"R", "G", "B"},
               const std::string& motion = "motion") const {
    Write({{&pixels.color, color}, {&pixels.motion, {motion + ".X", motion + ".Y"}}, {&pixels.depth, {"Z"}}});
  }

  void Store(const Box& window) {
    header.dataWindow() = window;
    pixels = PatternFrame({window.size().x + 1, window.size().y + 1});
    WriteAs();
  }

  std::vector<std::string> Warnings() const { return Must(CheckFiles({.frames = {frame}})).warnings; }
  FramePixels Read() const { return Must(ReadFrame(frame)); }

  ScratchFolder folder;
  Imf::Header header = {kWhole, kWhole};
  FramePixels pixels = PatternFrame(kSize);
  FrameInfo frame = {.exr = folder / "a.exr", .render = kSize, .output = kSize};
};

TEST_F(ExrTest, ThePictureIsTheDisplayWindow) {
  header.displayWindow() = {{5, -2}, {24, 11}};
  for (const Box& stored : {Box({1, -5}, {30, 12}), Box({9, 1}, {14, 3}), Box({-4, 4}, {15, 17}),
                            Box({40, 0}, {44, 3}), Box({5, 30}, {9, 33})}) {
    Store(stored);
    const FramePixels read = Read();
    for (int y = 0; y < kSize.height; ++y) {
      for (int x = 0; x < kSize.width; ++x) {
        const Imath::V2i place = header.displayWindow().min + Imath::V2i(x, y);
        const Imath::V2i at = place - stored.min;
        ASSERT_EQ(read.color.At(x, y)[2], stored.intersects(place) ? pixels.color.At(at.x, at.y)[2] : 0);
        ASSERT_EQ(read.motion.At(x, y)[1], stored.intersects(place) ? pixels.motion.At(at.x, at.y)[1] : 0);
      }
    }
    EXPECT_EQ(Warnings().size(), stored.min.x == 1 ? 0u : 1u);
    EXPECT_EQ(Must(ReadResult(frame.exr, frame)).values, read.color.values);
  }
}

TEST_F(ExrTest, AClipOfTheDataWindowsSizePlaysWithAWarning) {
  header.displayWindow() = {{0, 0}, {99, 99}};
  Store({{30, 30}, {49, 43}});
  EXPECT_EQ(Read().color.values, pixels.color.values);
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("a.exr: displays 100x100 pixels")));
}

TEST_F(ExrTest, LuminanceIsGrey) {
  WriteAs({"Y"});
  const Picture color = Read().color;
  for (size_t i = 0; i < color.values.size(); ++i) ASSERT_EQ(color.values[i], pixels.color.values[i - i % 3]);
  WriteAs({"X", "Y"});
  EXPECT_THAT(ErrorOf(ReadFrame(frame)), HasSubstr("it needs R, G and B"));
}

TEST_F(ExrTest, LuminanceAndChromaAreColour) {
  header.dataWindow() = {{-4, -2}, {23, 15}};
  const std::vector<Imf::Rgba> row(28, {0.8f, 0.4f, 0.1f});
  {
    Imf::RgbaOutputFile file(frame.exr.c_str(), header, Imf::WRITE_YC);
    file.setFrameBuffer(&row[4], 1, 0);
    file.writePixels(18);
  }
  const Picture color = Must(ReadResult(frame.exr, frame));
  ASSERT_EQ(color.size, kSize);
  for (size_t i = 0; i < color.values.size(); i += 3) {
    ASSERT_THAT((std::vector{color.values[i], color.values[i + 1], color.values[i + 2]}),
                Pointwise(FloatNear(0.01f), {0.8f, 0.4f, 0.1f}));
  }
}

TEST_F(ExrTest, ChromaThatTheLibraryCannotReadIsNamed) {
  WriteAs({"Y", "RY", "BY"});
  EXPECT_THAT(ErrorOf(ReadFrame(frame)), HasSubstr("RY and BY at every second pixel"));
}

TEST_F(ExrTest, StatedPrimariesBecomeRec709) {
  // Rec. 709's red in Rec. 2020, by ITU-R BT.2087.
  std::ranges::copy(std::array{0.6274f, 0.0691f, 0.0164f}, pixels.color.At(0, 0));
  const auto first_pixel = [&] {
    WriteAs();
    const FramePixels read = Read();
    EXPECT_EQ(read.motion.values, pixels.motion.values);
    return std::vector(read.color.At(0, 0), read.color.At(1, 0));
  };
  header.insert("colorInteropID", Imf::StringAttribute("lin_rec2020_scene"));
  EXPECT_THAT(first_pixel(), Pointwise(FloatNear(2e-4f), {1, 0, 0}));
  header.erase("colorInteropID");
  Imf::addChromaticities(header, kRec2020);
  EXPECT_THAT(first_pixel(), Pointwise(FloatNear(2e-4f), {1, 0, 0}));
  EXPECT_THAT(Warnings(), IsEmpty());
  frame.linear = false;
  EXPECT_THAT(first_pixel(), ElementsAre(0.6274f, 0.0691f, 0.0164f));
}

TEST_F(ExrTest, WhatCannotBeHonouredGetsAWarning) {
  Imf::addChromaticities(header, {{0, 0}, {0, 0}, {0, 0}, {0, 0}});
  header.pixelAspectRatio() = 2;
  WriteAs();
  EXPECT_EQ(Read().color.values, pixels.color.values);
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("Rec. 709 is assumed"), HasSubstr("not square")));
}

TEST_F(ExrTest, AReferenceInOtherPrimariesGetsAWarning) {
  Imf::addChromaticities(header, kRec2020);
  WriteAs();
  frame.reference = folder / "reference.exr";
  Must(WriteExr(frame.reference, {{&pixels.color, {"R", "G", "B"}}}));
  EXPECT_THAT(Warnings(), ElementsAre(HasSubstr("reference.exr: has other primaries")));
  Must(WriteExr(frame.reference, {{&pixels.color, {"R", "G", "B"}}}, {.primaries = Read().primaries}));
  EXPECT_THAT(Warnings(), IsEmpty());
  EXPECT_EQ(Must(ReadReference(frame)).values, Read().color.values);
}

TEST_F(ExrTest, BlendersVectorsAreTurnedUnlessTheClipScalesThem) {
  pixels.motion = Picture(kSize, 2, 3);
  for (const auto& [attribute, text] :
       {std::pair{"BlenderMultiChannel", "Blender V2.55.1 and newer"}, {"Software", "Blender 5.0.1"}}) {
    header = {kWhole, kWhole};
    header.insert(attribute, Imf::StringAttribute(text));
    frame.has_motion_scale = false;
    WriteAs({"R", "G", "B"}, "motion");
    EXPECT_THAT(Read().motion.values, Each(3));
    WriteAs({"R", "G", "B"}, "ViewLayer.Vector");
    const Picture motion = Read().motion;
    EXPECT_THAT((Vec2{motion.At(7, 9)[0], motion.At(7, 9)[1]}), ElementsAre(3, -3));
    EXPECT_THAT(Warnings(), IsEmpty());
    frame.has_motion_scale = true;
    EXPECT_THAT(Read().motion.values, Each(3));
  }
}

}  // namespace
}  // namespace d4r::clip
