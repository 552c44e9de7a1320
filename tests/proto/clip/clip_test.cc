// Descriptions: clip.json and frames.json.
#include "proto/clip/clip.h"

#include <cmath>
#include <string>

#include "absl/strings/str_replace.h"
#include "proto/clip/text.h"
#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr char kPlain[] = R"({
  "render": [8, 6], "output": [16, 12], "depth_inverted": true,
  "frames": [{"file": "frames/a.exr", "jitter": [0.25, -0.5]}]
})";

constexpr char kUpstream[] = R"({"output": [16, 12], "frames": [
  {"color": "c", "motion": "m", "depth": "d", "render": [8, 4], "bits": 32}]})";

std::string Edited(const char* text, absl::string_view from, absl::string_view to) {
  EXPECT_THAT(text, HasSubstr(std::string(from)));
  return absl::StrReplaceAll(text, {{from, to}});
}

// ASCII in units of `bytes` bytes.
std::string Widened(absl::string_view text, int bytes, bool big_endian) {
  std::string wide(text.size() * bytes, '\0');
  for (size_t i = 0; i < text.size(); ++i) wide[i * bytes + (big_endian ? bytes - 1 : 0)] = text[i];
  return wide;
}

class ClipTest : public ::testing::Test {
 protected:
  absl::StatusOr<Clip> Load(const std::string& text) { return LoadClip(folder_.Write("clip.json", text)); }
  const ScratchFolder& folder() const { return folder_; }

 private:
  ScratchFolder folder_;
};

TEST_F(ClipTest, ReadsEveryKey) {
  const Clip clip = Must(Load(R"({"render": [8, 6], "output": [16, 12], "hdr": false, "depth_inverted": true,
    "motion_jittered": true, "motion_scale": [-8, 6], "frames": [
      {"file": "a.exr", "jitter": [0.25, -0.5], "reference": "r.exr", "reset": true, "pre_exposure": 4,
       "exposure": 0.5, "render": [7, 5]}]})"));
  EXPECT_EQ(clip.max_render, (Size{8, 6}));
  EXPECT_EQ(clip.output, (Size{16, 12}));
  EXPECT_FALSE(clip.hdr);
  EXPECT_TRUE(clip.depth_inverted);
  EXPECT_TRUE(clip.motion_jittered);
  const FrameInfo& frame = clip.frames.at(0);
  EXPECT_EQ(frame.exr, folder() / "a.exr");
  EXPECT_EQ(frame.reference, folder() / "r.exr");
  EXPECT_EQ(frame.render, (Size{7, 5}));
  EXPECT_THAT(frame.jitter, ElementsAre(0.25f, -0.5f));
  EXPECT_THAT(frame.motion_scale, ElementsAre(-8, 6));
  EXPECT_EQ(frame.pre_exposure, 4);
  EXPECT_EQ(frame.exposure, 0.5f);
  EXPECT_TRUE(frame.reset);
  EXPECT_THAT(clip.warnings, IsEmpty());
}

TEST_F(ClipTest, HasDefaults) {
  const Clip clip = Must(Load(Edited(kPlain, "\"depth_inverted\": true,", "")));
  EXPECT_TRUE(clip.hdr);
  EXPECT_FALSE(clip.depth_inverted);
  EXPECT_FALSE(clip.motion_jittered);
  const FrameInfo& frame = clip.frames.at(0);
  EXPECT_EQ(frame.render, (Size{8, 6}));
  EXPECT_THAT(frame.motion_scale, ElementsAre(1, 1));
  EXPECT_EQ(frame.pre_exposure, 1);
  EXPECT_EQ(frame.exposure, 0);
  EXPECT_FALSE(frame.reset);
}

TEST_F(ClipTest, ReadsTheSameHoweverItWasSaved) {
  const Path frame = folder().Write("frames/a.exr", "");
  for (const std::string& text : {
           "\xEF\xBB\xBF" + std::string(kPlain),
           "\xFF\xFE" + Widened(kPlain, 2, false),
           "\xFE\xFF" + Widened(kPlain, 2, true),
           Widened(kPlain, 2, false),
           Widened(kPlain, 4, true),
           Edited(kPlain, "\n", "\r\n"),
           Edited(kPlain, "depth_inverted", "DepthInverted"),
           Edited(kPlain, "\"jitter\"", "\" JITTER \""),
           Edited(kPlain, "true", "\"True\""),
           Edited(kPlain, "true", "1"),
           Edited(kPlain, "[8, 6]", "[8.0, \"6\"]"),
           Edited(kPlain, "]}]", "], \"reference\": null,}, /* \"the end\", ] */ // ,\n],"),
           Edited(kPlain, "frames/a.exr", R"(Frames\\A.EXR)"),
           absl::StrReplaceAll(kPlain, {{"[{", "{"}, {"}]", "}"}}),
       }) {
    SCOPED_TRACE(Printable(text));
    const Clip clip = Must(Load(text));
    EXPECT_EQ(clip.max_render, (Size{8, 6}));
    EXPECT_TRUE(clip.depth_inverted);
    EXPECT_EQ(clip.frames.at(0).exr, frame);
    EXPECT_THAT(clip.frames.at(0).jitter, ElementsAre(0.25f, -0.5f));
    EXPECT_THAT(clip.warnings, IsEmpty());
  }
}

TEST_F(ClipTest, AFolderIsListedOnceForNamesInAnotherCase) {
  FileFinder finder;
  for (const char* name : {"a.exr", "twin", "Twin"}) folder().Write(name, "");
  EXPECT_EQ(finder.Find(folder().path(), "A.EXR"), folder() / "a.exr");
  EXPECT_EQ(finder.Find(folder().path(), "TWIN"), folder() / "TWIN");
  folder().Write("later", "");
  EXPECT_EQ(finder.Find(folder().path(), "./LATER"), folder() / "./LATER");
  EXPECT_EQ(FindFile(folder().path(), "LATER"), folder() / "later");
}

TEST_F(ClipTest, KeysAndTheirWarningsHaveLimits) {
  const auto with_keys = [&](int count) {
    std::string keys;
    for (int i = 0; i < count; ++i) absl::StrAppend(&keys, "\"key", i, "\": {\"a:\": [\"}\", 1]}, ");
    return Load(Edited(kPlain, "\"output\"", keys + "\"output\""));
  };
  EXPECT_EQ(Must(with_keys(500)).warnings.size(), 100u);
  EXPECT_THAT(ErrorOf(with_keys(10'000)), HasSubstr("has more than 10000 keys"));
}

TEST_F(ClipTest, KeepsNamesWhole) {
  EXPECT_EQ(Must(Load(Edited(kPlain, "a.exr", "caf\xE9"))).frames.at(0).exr, folder() / "frames/caf\xC3\xA9");
  EXPECT_EQ(Must(Load(Edited(kPlain, "a.exr", R"(NaN\",]/*)"))).frames.at(0).exr,
            folder() / "frames/NaN\",]/*");
}

TEST_F(ClipTest, LeavesAnUnusableExposureToTheEngine) {
  const Clip clip =
      Must(Load(Edited(kPlain, "\"file\"", "\"exposure\": NaN, \"pre_exposure\": 0, \"file\"")));
  EXPECT_TRUE(std::isnan(clip.frames.at(0).exposure));
  EXPECT_EQ(clip.frames.at(0).pre_exposure, 1);
  EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("frames[0].pre_exposure is not a positive number")));
}

TEST_F(ClipTest, WarnsOfAMisspeltKey) {
  EXPECT_THAT(
      Must(Load(Edited(kPlain, "jitter", "jiter"))).warnings,
      ElementsAre(HasSubstr("frames[0].jitter is missing"), HasSubstr("frames[0].jiter is not a known key")));
}

TEST_F(ClipTest, ErrorsNameTheFileTheFieldAndTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "is empty"},
      {std::string(kPlain).substr(0, 40), "is cut short"},
      {std::string(kPlain).substr(0, 26), "is cut short"},
      {Edited(kPlain, "true", "yes"), "line 2"},
      {std::string(100, '['), "nested more than"},
      {"[1]", "must be an object"},
      {std::string(kPlain) + "/*/", "a comment has no end"},
      {Edited(kPlain, "a.exr", std::string(5000, 'a')), "frames[0].file is longer than any path"},
      {R"({"d4r_format": 2})", "d4r_format is 2, but this d4r reads 1"},
      {Edited(kPlain, "\"render\": [8, 6],", ""), "render is missing"},
      {Edited(kPlain, "\"output\"", "\"Render\""), "has \"Render\" twice"},
      {Edited(kPlain, "[8, 6]", "[0, 6]"), "render must be [width, height]"},
      {Edited(kPlain, "[8, 6]", "[8.5, 6]"), "not [8.5,6]"},
      {Edited(kPlain, "[16, 12]", "[8193, 12]"),
       "output must be [width, height], whole numbers from 1 to 8192"},
      {Edited(kPlain, "[8, 6]", "[17, 6]"), "render 17x6 is larger than the output, 16x12"},
      {Edited(kPlain, "[8, 6]", "[4, 6]"), "render 4x6 is under a third"},
      {Edited(kPlain, "\"file\"", "\"render\": [9, 6], \"file\""),
       "frames[0].render 9x6 is larger than the clip's"},
      {Edited(kPlain, "true", "\"maybe\""), "depth_inverted must be true or false, not \"maybe\""},
      {Edited(kPlain, "0.25", "NaN"), "frames[0].jitter must be two finite numbers"},
      {Edited(kPlain, "0.25", "3"), "frames[0].jitter [3, -0.5] is not within one render pixel"},
      {Edited(kPlain, "\"file\"", "\"name\""), "frames[0].file is missing"},
      {R"({"render": [8, 6], "output": [16, 12], "frames": []})", "frames is empty"},
      {Edited(kPlain, "\"file\"", "\"output\": [17, 12], \"file\""),
       "frames[0].output 17x12 is larger than the clip's"},
      {Edited(kPlain, "\"file\"", "\"output\": [7, 12], \"file\""),
       "render 8x6 is larger than the output, 7x12"},
      {Edited(kPlain, "\"file\"", "\"sharpness\": NaN, \"file\""), "frames[0].sharpness must be from 0 to 1"},
      {Edited(kPlain, "\"output\"", "\"encoding\": \"hlg\", \"output\""),
       "encoding must be none, srgb or pq"},
      {Edited(kUpstream, "32", "8"), "frames[0].bits must be 16 or 32"},
      {Edited(kUpstream, "\"depth\": \"d\",", ""), "frames[0].depth is missing"},
      {Edited(kUpstream, "32", "32, \"reset\": false"), "frames[0].reset is false"},
      {Edited(kUpstream, "32", "32, \"color_exposure\": 0"), "frames[0].color_exposure must be a positive"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(ErrorOf(Load(text)), AllOf(StartsWith(folder() / "clip.json"), HasSubstr(cause))) << text;
  }
  EXPECT_THAT(ErrorOf(LoadClip(folder() / "none.json")),
              HasSubstr("none.json: cannot open it: No such file"));
}

TEST_F(ClipTest, AFramesEncodingSharpnessAndOutputReplaceTheClips) {
  const Clip clip = Must(Load(R"({"output": [30, 24], "encoding": "sRGB", "sharpness": 0.5, "frames": [
    {"file": "a", "render": [8, 8], "output": [16, 12]},
    {"file": "b", "render": [8, 8], "output": [9, 9], "encoding": "pq", "sharpness": 0}]})"));
  const auto look = [](const FrameInfo& frame) {
    return std::tuple(frame.output, frame.encoding, frame.sharpness);
  };
  EXPECT_EQ(look(clip.frames.at(0)), std::tuple(Size{16, 12}, Encoding::kSrgb, 0.5f));
  EXPECT_EQ(look(clip.frames.at(1)), std::tuple(Size{9, 9}, Encoding::kPq, 0.0f));
  EXPECT_EQ(clip.max_render, (Size{10, 8})) << "a view needs a third of its output";
}

TEST_F(ClipTest, ReadsUpstreamsFrames) {
  folder().Write("frames.json", Edited(kUpstream, "32}", R"(32}, {"color": "c", "motion": "m", "depth": "d",
    "render": [6, 6], "motion_scale": [16, -12], "motion_offset": [1, 2], "color_exposure": 3, "sharpness": 1})"));
  const Clip clip = Must(LoadClip(folder().path()));
  EXPECT_TRUE(clip.depth_inverted);
  EXPECT_EQ(clip.max_render, (Size{8, 6}));
  EXPECT_EQ(clip.frames.at(0).raw->precision, Precision::kFloat);
  EXPECT_THAT(clip.frames.at(0).motion_scale, ElementsAre(1, 1));
  const FrameInfo& second = clip.frames.at(1);
  EXPECT_EQ(second.raw->precision, Precision::kHalf);
  EXPECT_THAT(second.motion_scale, ElementsAre(6, -6));
  EXPECT_THAT(second.raw->motion_offset, ElementsAre(1, 2));
  EXPECT_EQ(second.exposure, 3);
  EXPECT_THAT(clip.warnings, ElementsAre(HasSubstr("frames[1].sharpness")));
}

TEST(TextTest, PrintableSpellsOutControlCharacters) {
  EXPECT_EQ(Printable("caf\xC3\xA9\n\x1B[2J\r\xC2\x9B"), "caf\xC3\xA9\n\\x1b[2J\\x0d\\xc2\\x9b");
  EXPECT_EQ(Printable("a\x9B"), "a\\x9b");
}

}  // namespace
}  // namespace d4r::clip
