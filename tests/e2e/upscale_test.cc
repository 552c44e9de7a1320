// The main job: pictures and scores.
#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/strings/str_format.h"
#include "client/ctl/scoring/scores.h"
#include "client/ctl/scoring/tone.h"
#include "tests/e2e/user.h"

namespace d4r::e2e {
namespace {

using clip::Contents;
using clip::FramePixels;
using clip::Picture;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// Above this, two pictures differ by no more than rounding.
constexpr double kSamePicture = 50;

double PsnrOfFiles(const Path& picture, const Path& reference, float gain = 1) {
  return Psnr(clip::ToneCurve{.gain = gain}.Apply(clip::ReadColor(picture)),
              clip::ToneCurve().Apply(clip::ReadColor(reference)));
}

std::string Bytes(const Picture& picture) {
  return {reinterpret_cast<const char*>(picture.values.data()), picture.values.size() * sizeof(float)};
}

struct UpscaleTest : UserTest {
  // Upscales four frames of the sample into plain/, and again into out/ after `edit` has changed each frame
  // and `keys` have joined the description. Returns the PSNR of one last frame against the other.
  double Compare(const Json& keys, const std::function<void(int, Json&, FramePixels&)>& edit,
                 float gain = 1) const {
    Json description = CopySample(4);
    CtlJson(Upscale(WriteClip(description), "plain"));
    const clip::Clip plain = Must(clip::LoadClip(folder.path()));
    for (int n = 0; n < 4; ++n) {
      FramePixels pixels = Must(ReadFrame(plain.frames[n]));
      edit(n, description["frames"][n], pixels);
      WriteFrame(plain.frames[n].exr, pixels, clip::Precision::kFloat);
    }
    description.update(keys);
    CtlJson(Upscale(WriteClip(description)));
    return PsnrOfFiles(folder / "out/0003.exr", folder / "plain/0003.exr", gain);
  }
};

TEST_F(UpscaleTest, WritesEveryFrameAndScoresWhatItWrote) {
  const Json report = CtlJson(Upscale(clip::SampleClip()));
  EXPECT_EQ(report.at("engine"), "Q");
  EXPECT_EQ(report.at("backend"), "cpu");
  EXPECT_EQ(report.at("frames"), 24);
  EXPECT_EQ(report.at("warnings"), Json::array());
  EXPECT_THAT(Contents(report.at("picture").get<std::string>()), StartsWith("\x89PNG"));
  for (int frame = 0; frame < 24; ++frame) {
    const Picture picture = clip::ReadColor(folder / absl::StrFormat("out/%04d.exr", frame));
    EXPECT_EQ(picture.size, (clip::Size{256, 144}));
    EXPECT_TRUE(std::ranges::all_of(picture.values, [](float v) { return std::isfinite(v) && v >= 0; }));
  }
  ASSERT_EQ(report.at("scores").size(), 2u);
  EXPECT_TRUE(report.at("scores")[0].at("ours").at("flicker").is_null());
  const Json& last = report.at("scores")[1];
  EXPECT_EQ(last.at("frame"), 23);
  EXPECT_NEAR(last.at("ours").at("psnr"),
              PsnrOfFiles(folder / "out/0023.exr", clip::SampleClip().parent_path() / "reference/0023.exr"),
              1e-3);
}

// The sample has no guides, so RR's floors are the trials of tests/engines/training.
TEST_F(UpscaleTest, EachUpscalerReachesItsScoreOnTheSample) {
  for (const auto& [engine, least] : {std::pair{"K", 27.2}, {"M", 27.2}, {"E", 26.7}, {"Q", 26.8}}) {
    const Json report = CtlJson({"upscale", clip::SampleClip(), "-o", folder / "out", "--engine", engine});
    EXPECT_GE(report.at("scores").back().at("ours").at("psnr").get<double>(), least) << engine;
  }
}

TEST_F(UpscaleTest, BeatsBothPeersOnTheSample) {
  const Json last =
      CtlJson({"upscale", clip::SampleClip(), "-o", folder / "out", "--peers"}).at("scores").back();
  for (const char* peer : {"bilinear", "taau"}) {
    EXPECT_GT(last.at("ours").at("psnr"), last.at(peer).at("psnr"));
    EXPECT_GT(last.at("ours").at("ssim"), last.at(peer).at("ssim"));
  }
}

TEST_F(UpscaleTest, ShowsProgressOnlyOnATerminal) {
  const Words arguments = Upscale(WriteClip(CopySample(2)));
  EXPECT_THAT(CtlOnTerminal(arguments),
              AllOf(HasSubstr("#] 2/2"), HasSubstr("PSNR"), HasSubstr("out/compare.png")));
  EXPECT_EQ(Ctl(arguments).err, "");
}

TEST_F(UpscaleTest, DeclaredConventionsGiveTheSamePicture) {
  clip::Vec2 last_jitter = {0, 0};
  const clip::Vec2 scale = {-128, 72};
  const auto edit = [&](int, Json& frame, FramePixels& pixels) {
    const clip::Vec2 jitter = frame["jitter"];
    for (size_t i = 0; i < pixels.motion.values.size(); ++i) {
      float& value = pixels.motion.values[i];
      value = (value + last_jitter[i % 2] - jitter[i % 2]) / scale[i % 2];
    }
    for (float& depth : pixels.depth.values) depth = 1 - depth;
    last_jitter = jitter;
  };
  EXPECT_GT(Compare({{"motion_scale", scale}, {"motion_jittered", true}, {"depth_inverted", false}}, edit),
            kSamePicture);
}

TEST_F(UpscaleTest, KeepsTheInputsScaleAsPreExposureJumps) {
  // The last is beyond what a half can hold.
  static constexpr float kFactors[] = {1, 0.125f, 8, 1 << 20};
  const auto edit = [](int n, Json& frame, FramePixels& pixels) {
    frame["pre_exposure"] = kFactors[n];
    for (float& value : pixels.color.values) value *= kFactors[n];
  };
  EXPECT_GT(Compare(Json::object(), edit, 1 / kFactors[3]), kSamePicture);
}

TEST_F(UpscaleTest, ReadsUpstreamsFrames) {
  const auto edit = [&](int n, Json& frame, FramePixels& pixels) {
    Picture rgba(pixels.color.size, 4, 1);
    for (size_t i = 0; i < rgba.size.pixels(); ++i)
      std::copy_n(&pixels.color.values[3 * i], 3, &rgba.values[4 * i]);
    const std::string stem = absl::StrCat("raw/", n);
    frame = {{"color", folder.Write(stem + ".color", Bytes(rgba))},
             {"motion", folder.Write(stem + ".motion", Bytes(pixels.motion))},
             {"depth", folder.Write(stem + ".depth", Bytes(pixels.depth))},
             {"render", {128, 72}},
             {"bits", 32},
             {"jitter", frame["jitter"]}};
  };
  EXPECT_GT(Compare({{"render", nullptr}, {"depth_inverted", nullptr}}, edit), kSamePicture);
}

TEST_F(UpscaleTest, OtherPrimariesGiveTheSamePictureAndAreKept) {
  const clip::Primaries aces = *clip::PrimariesNamed("lin_ap0_scene");
  CtlJson(Upscale(WriteClip(CopySample(2)), "plain"));
  const clip::Clip plain = Must(clip::LoadClip(folder.path()));
  for (const clip::FrameInfo& frame : plain.frames) {
    const FramePixels pixels = Must(ReadFrame(frame));
    const Picture color = Convert(pixels.color, clip::kRec709, aces);
    Must(clip::WriteExr(frame.exr,
                        {{&color, {"R", "G", "B"}, clip::Precision::kFloat},
                         {&pixels.motion, {"motion.X", "motion.Y"}},
                         {&pixels.depth, {"Z"}, clip::Precision::kFloat}},
                        {.primaries = aces}));
  }
  CtlJson(Upscale(folder / "clip.json"));
  const Path result = folder / "out/0001.exr";
  EXPECT_EQ(Must(Must(clip::ExrReader::Open(result)).Find(clip::Layer::kColor)).primaries, aces);
  const clip::ToneCurve curve;
  EXPECT_GT(Psnr(curve.Apply(Convert(clip::ReadColor(result), aces, clip::kRec709)),
                 curve.Apply(clip::ReadColor(folder / "plain/0001.exr"))),
            kSamePicture);
}

TEST_F(UpscaleTest, ReplacesTheResultsOfTheFirstRelease) {
  const Picture old = clip::Pattern({8, 8}, 3);
  folder.Write("out/compare.png", "");
  Must(clip::WriteExr(folder / "out/0000.exr", {{&old, {"R", "G", "B"}}}));
  CtlJson(Upscale(WriteClip(CopySample(1))));
  EXPECT_EQ(clip::ReadColor(folder / "out/0000.exr").size, (clip::Size{256, 144}));
}

TEST_F(UpscaleTest, AResetIsANewStart) {
  CtlJson(Upscale(WriteClip(CopySample(1)), "alone"));
  Json description = CopySample(3);
  CtlJson(Upscale(WriteClip(description), "kept"));
  description["frames"][2]["reset"] = true;
  CtlJson(Upscale(WriteClip(description)));
  EXPECT_TRUE(Contents(folder / "out/0002.exr") == Contents(folder / "alone/0000.exr"));
  EXPECT_FALSE(Contents(folder / "kept/0002.exr") == Contents(folder / "alone/0000.exr"));
}

TEST_F(UpscaleTest, GreyStaysFlatAsAnOddRenderSizeChanges) {
  const clip::Size size = {7, 5};
  clip::WriteFrame(folder / "grey.exr", {{size, 3, 0.25f}, {size, 2}, {size, 1}});
  const Json report =
      CtlJson(Upscale(folder.Write("clip.json", R"({"render": [7, 5], "output": [13, 9], "hdr": false,
    "frames": [{"file": "grey.exr", "jitter": [0.25, 0]}, {"file": "grey.exr", "jitter": [0, -0.4], "render": [5, 3]}]})")));
  EXPECT_EQ(report.at("scores"), Json::array());
  EXPECT_THAT(clip::ReadColor(folder / "out/0001.exr").values, Each(FloatNear(0.25f, 1e-3f)));
  EXPECT_TRUE(std::filesystem::exists(folder / "out/compare.png"));
}

TEST_F(UpscaleTest, GpuAndHostMemoryGiveTheSameBytes) {
  if (const std::string why = WhyNot("cuda"); !why.empty()) GTEST_SKIP() << why;
  for (const char* memory : {"host", "gpu"}) {
    const Words arguments = {"upscale",        clip::SampleClip(), "-o",  folder / memory,
                             "--backend=cuda", "--memory",         memory};
    EXPECT_EQ(CtlJson(arguments).at("memory"), memory);
  }
  EXPECT_TRUE(Contents(folder / "gpu/0023.exr") == Contents(folder / "host/0023.exr"));
}

struct CourtyardTest : UserTest, ::testing::WithParamInterface<std::string> {};

TEST_P(CourtyardTest, ReachesItsScoreWithLessFlickerThanTaau) {
  if (!std::filesystem::exists(clip::CourtyardClip())) GTEST_SKIP() << "no clip at " << clip::CourtyardClip();
  if (const std::string why = GetParam() == "cpu" ? "" : WhyNot(GetParam()); !why.empty())
    GTEST_SKIP() << why;
  struct Scores {
    const char* engine;
    double bilinear, taau, least;
  };
  for (const auto& [engine, bilinear, taau, least] : {Scores{"K", 23.03, 26.24, 28.0},
                                                      {"M", 23.03, 26.24, 28.1},
                                                      {"RR", 20.14, 25.10, 27.3},
                                                      {"E", 23.03, 26.24, 27.8},
                                                      {"Q", 23.03, 26.24, 27.8}}) {
    SCOPED_TRACE(engine);
    const Json report = CtlJson({"upscale", clip::CourtyardClip(), "-o", folder / "out", "--peers",
                                 "--backend", GetParam(), "--engine", engine});
    const Json& last = report.at("scores").back();
    EXPECT_EQ(last.at("frame"), 23);
    EXPECT_NEAR(last.at("bilinear").at("psnr"), bilinear, 0.006);
    EXPECT_NEAR(last.at("taau").at("psnr"), taau, 0.006);
    EXPECT_GE(last.at("ours").at("psnr").get<double>(), least);
    EXPECT_LT(last.at("ours").at("flicker").get<double>(), last.at("taau").at("flicker").get<double>());
  }
}

INSTANTIATE_TEST_SUITE_P(Backends, CourtyardTest, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace d4r::e2e
