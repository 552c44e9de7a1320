// Pixels: EXR and raw files.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfPartType.h>
#include <ImfTiledOutputPart.h>
#include <sys/stat.h>

#include <string>
#include <vector>

#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Names = std::vector<std::string>;

constexpr Size kSize = {37, 50};

struct FrameReaderTest : ::testing::Test {
  void WriteNamed(const Names& color, const Names& motion, const Names& depth) const {
    Must(WriteExr(frame.exr, {{&pixels.color, color}, {&pixels.motion, motion}, {&pixels.depth, depth}}));
  }

  absl::StatusOr<FileSurvey> Check() const { return CheckFiles({.frames = {frame}}); }

  void ExpectSamePixels() const {
    const FramePixels read = Must(ReadFrame(frame));
    EXPECT_EQ(read.color.values, pixels.color.values);
    EXPECT_EQ(read.motion.values, pixels.motion.values);
    EXPECT_EQ(read.depth.values, pixels.depth.values);
  }

  ScratchFolder folder;
  FramePixels pixels = PatternFrame(kSize);
  FrameInfo frame = {.exr = folder / "a.exr", .render = kSize, .output = {74, 100}};
};

TEST_F(FrameReaderTest, HalvesComeBack) {
  WriteFrame(frame.exr, pixels);
  ExpectSamePixels();
  EXPECT_EQ(Must(Check()).precision, Precision::kHalf);
}

TEST_F(FrameReaderTest, FloatsComeBack) {
  pixels.color.values[5] = 828000.5f;
  WriteFrame(frame.exr, pixels, Precision::kFloat);
  ExpectSamePixels();
  EXPECT_EQ(Must(Check()).precision, Precision::kFloat);
}

TEST_F(FrameReaderTest, TheNoisyLayerAndGuidesComeBack) {
  pixels = GuidedPatternFrame(kSize);
  pixels.specular_motion = Pattern(kSize, 2, 8);
  WriteFrame(frame.exr, pixels);
  const FramePixels read = Must(ReadFrame(frame, Inputs::kNoisyWithGuides));
  for (const auto layer : {&FramePixels::color, &FramePixels::diffuse_albedo, &FramePixels::specular_albedo,
                           &FramePixels::normals, &FramePixels::roughness, &FramePixels::specular_motion,
                           &FramePixels::specular_hit_distance}) {
    EXPECT_EQ((read.*layer).values, (pixels.*layer).values);
  }
  EXPECT_TRUE(Must(CheckFiles({.frames = {frame}}, Inputs::kNoisyWithGuides)).has_reflection_guides);
}

TEST_F(FrameReaderTest, MissingGuidesAreNamed) {
  const auto complaint = [&] {
    WriteFrame(frame.exr, pixels);
    return ErrorOf(CheckFiles({.frames = {frame}}, Inputs::kNoisyWithGuides));
  };
  EXPECT_THAT(complaint(), AllOf(HasSubstr("noisy.R"), HasSubstr("albedo.R"), HasSubstr("roughness.Y")));
  pixels = GuidedPatternFrame(kSize);
  pixels.normals = {};
  EXPECT_THAT(complaint(), ::testing::EndsWith("needs: normal.X, normal.Y and normal.Z"));
  pixels = GuidedPatternFrame(kSize);
  pixels.specular_hit_distance = Pattern(kSize, 1);
  EXPECT_THAT(complaint(), HasSubstr("needs world_to_view and view_to_clip"));
  frame.world_to_view[0] = frame.view_to_clip[0] = 1;
  EXPECT_EQ(complaint(), "");
}

TEST_F(FrameReaderTest, LetterCaseDoesNotMatter) {
  WriteNamed({"r", "g", "b"}, {"Motion.x", "Motion.y"}, {"Z"});
  ExpectSamePixels();
  EXPECT_THAT(Must(Check()).warnings, IsEmpty());
}

TEST_F(FrameReaderTest, KnowsBlendersNames) {
  WriteNamed({"View Layer.Combined.R", "View Layer.Combined.G", "View Layer.Combined.B"},
             {"View Layer.Vector.X", "View Layer.Vector.Y"}, {"View Layer.Depth.Z"});
  ExpectSamePixels();
  EXPECT_THAT(Must(Check()).warnings, ElementsAre(HasSubstr("\"motion_scale\": [1, -1]")));
}

TEST_F(FrameReaderTest, KnowsBlendersNamesForGuides) {
  pixels = GuidedPatternFrame(kSize);
  const auto pass = [](const Picture& picture, const std::string& name, const std::string& letters) {
    ExrLayer layer = {&picture};
    for (const char letter : letters) layer.names.push_back("ViewLayer." + name + "." + letter);
    return layer;
  };
  for (const Names& names :
       {Names{"DiffCol", "GlossCol", "Normal"}, Names{"Diffuse Color", "Glossy Color", "Normal"},
        Names{"Denoising Albedo", "GlossCol", "Denoising Normal"}}) {
    Must(WriteExr(frame.exr,
                  {pass(pixels.color, "Noisy Image", "RGB"), pass(pixels.motion, "Vector", "XY"),
                   pass(pixels.depth, "Depth", "Z"), pass(pixels.diffuse_albedo, names[0], "RGB"),
                   pass(pixels.specular_albedo, names[1], "RGB"), pass(pixels.normals, names[2], "XYZ"),
                   pass(pixels.roughness, "Roughness", "X")}));
    const FramePixels read = Must(ReadFrame(frame, Inputs::kNoisyWithGuides));
    for (const auto layer : {&FramePixels::color, &FramePixels::diffuse_albedo, &FramePixels::specular_albedo,
                             &FramePixels::normals, &FramePixels::roughness}) {
      EXPECT_EQ((read.*layer).values, (pixels.*layer).values) << names[0];
    }
  }
}

TEST_F(FrameReaderTest, ReadsTiledPartsAwayFromTheOrigin) {
  const ExrLayer layers[] = {{&pixels.color, {"R", "G", "B"}},
                             {&pixels.motion, {"motion.X", "motion.Y"}},
                             {&pixels.depth, {"depth.Z"}}};
  const Imath::Box2i window({-3, 7}, {-3 + kSize.width - 1, 7 + kSize.height - 1});
  std::vector<Imf::Header> headers(3, Imf::Header(window, window));
  std::vector<Imf::FrameBuffer> buffers(3);
  for (int part = 0; part < 3; ++part) {
    const ExrLayer& layer = layers[part];
    headers[part].setName(layer.names[0]);
    headers[part].setType(Imf::TILEDIMAGE);
    headers[part].setTileDescription({16, 16});
    const size_t stride = layer.names.size() * sizeof(float);
    for (size_t c = 0; c < layer.names.size(); ++c) {
      headers[part].channels().insert(layer.names[c], Imf::Channel(Imf::FLOAT));
      buffers[part].insert(layer.names[c], Imf::Slice::Make(Imf::FLOAT, &layer.picture->values[c], window,
                                                            stride, stride * kSize.width));
    }
  }
  {
    Imf::MultiPartOutputFile file(frame.exr.c_str(), headers.data(), 3);
    for (int part = 0; part < 3; ++part) {
      Imf::TiledOutputPart output(file, part);
      output.setFrameBuffer(buffers[part]);
      output.writeTiles(0, output.numXTiles() - 1, 0, output.numYTiles() - 1);
    }
  }
  ExpectSamePixels();
}

TEST_F(FrameReaderTest, AFramesOwnSizeIsItsTopLeft) {
  WriteFrame(frame.exr, pixels);
  frame.render = {30, 20};
  frame.own_render = true;
  const Picture color = Must(ReadFrame(frame)).color;
  EXPECT_EQ(color.size, frame.render);
  EXPECT_EQ(color.At(29, 19)[2], pixels.color.At(29, 19)[2]);
}

TEST_F(FrameReaderTest, RefusesToChooseBetweenViewLayers) {
  Must(WriteExr(frame.exr, {{&pixels.color, {"A.Combined.R", "A.Combined.G", "A.Combined.B"}},
                            {&pixels.color, {"B.Combined.R", "B.Combined.G", "B.Combined.B"}}}));
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("a.exr: both A.Combined.R and B.Combined.R"));
}

TEST_F(FrameReaderTest, NamesAMissingChannel) {
  WriteNamed({"R", "G", "B"}, {"motion.X"}, {"depth.Z"});
  EXPECT_THAT(ErrorOf(Check()), AllOf(HasSubstr("a.exr: a channel is missing"), HasSubstr("motion.Y")));
  WriteNamed({"noisy.R", "noisy.G", "noisy.B"}, {"motion.X", "motion.Y"}, {"depth.Z"});
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("it needs R, G and B"));
}

TEST_F(FrameReaderTest, NamesASizeThatDisagrees) {
  WriteFrame(frame.exr, pixels);
  frame.reference = frame.exr;
  EXPECT_THAT(ErrorOf(Check()),
              HasSubstr("a.exr: is 37x50, but a reference must have the output size, 74x100"));
  frame.render = {36, 50};
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("a.exr: is 37x50, but the clip's render size is 36x50"));
}

TEST_F(FrameReaderTest, FindsACutAnywhere) {
  WriteFrame(frame.exr, pixels);
  const std::string whole = Contents(frame.exr);
  for (size_t cut = 1; cut <= whole.size(); cut += cut + 600 < whole.size() ? 97 : 1) {
    folder.Write("a.exr", whole.substr(0, whole.size() - cut));
    ASSERT_THAT(ErrorOf(Check()), HasSubstr("a.exr: is cut short")) << cut << " bytes cut";
  }
}

TEST_F(FrameReaderTest, NamesWhatIsNoImage) {
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("a.exr: cannot open it: No such file"));
  ASSERT_EQ(mkfifo(frame.exr.c_str(), 0600), 0);
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("a.exr: is not a regular file"));
  std::filesystem::remove(frame.exr);
  folder.Write("a.exr", "version https://git-lfs");
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("a.exr: is not an OpenEXR file"));
}

TEST_F(FrameReaderTest, NamesAFileThatCannotBeWritten) {
  EXPECT_THAT(ErrorOf(WriteExr(folder / "none/a.exr", {{&pixels.depth, {"Z"}}})),
              HasSubstr("none/a.exr: cannot write it: No such file"));
}

TEST_F(FrameReaderTest, ReadsRawFrames) {
  using namespace std::string_literals;
  frame = {.raw = RawFiles{.color = folder.Write("c", "\x00\x3C\x00\x40\x00\x38\x00\x44"s),
                           .motion = folder.Write("m", "\x00\xBC\x00\x42"s),
                           .depth = folder.Write("d", "\x00\x00\x80\x3E"s),
                           .motion_offset = {0.5f, 1}},
           .render = {1, 1}};
  pixels.color.values = {1, 2, 0.5f};
  pixels.motion.values = {-0.5f, 4};
  pixels.depth.values = {0.25f};
  ExpectSamePixels();
  frame.raw->precision = Precision::kFloat;
  EXPECT_THAT(ErrorOf(Check()), HasSubstr("c: has 8 bytes, but 1x1 pixels of 4 x 32 bits take 16"));
}

}  // namespace
}  // namespace d4r::clip
