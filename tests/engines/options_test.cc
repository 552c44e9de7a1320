// What only some games send, and what is drawn for the player.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "engines/temporal/font.h"
#include "engines/tools/capture/difference.h"
#include "engines/tools/capture/recorder.h"
#include "kernels/base/encodings.h"
#include "tests/engines/view_runner.h"

namespace d4r::test {
namespace {

using enum PixelFormat;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Box {
  bool Holds(int index, int width) const {
    return index % width >= left && index % width < left + size.width && index / width >= top &&
           index / width < top + size.height;
  }

  int left, top;
  Extent size;
};

Picture Crop(const Picture& picture, int width, Box box) {
  Picture part;
  for (int i = 0; i < std::ssize(picture); ++i) {
    if (box.Holds(i, width)) part.push_back(picture[i]);
  }
  return part;
}

Picture EachValue(Picture picture, const auto& function) {
  for (Float4& p : picture) p = {function(p.x), function(p.y), function(p.z), p.w};
  return picture;
}

double MeanRed(const Picture& picture) {
  double sum = 0;
  for (const Float4& pixel : picture) sum += pixel.x;
  return sum / static_cast<double>(picture.size());
}

class Options : public EngineTest {
 protected:
  static constexpr int kFew = 6;

  // A red haze that jumps by its width in each frame, and has no motion vectors or depth of its own. Returns
  // how much of its red is left where it has just been.
  double TrailOfHaze(float mask, Frame settings = {}, Formats formats = {}) {
    constexpr float kRed = 0.1F;
    const auto haze_at = [](int frame) { return Box{8 * frame, 10, {8, 16}}; };
    std::array<double, 2> red = {};
    for (const int with_haze : {0, 1}) {
      ViewRunner runner = MakeRunner(kView, formats);
      Picture picture;
      for (int index = 0; index < kFew; ++index) {
        SceneFrame frame = MovingScene{kOutput, 0}.Render(kRender, index);
        Picture marks(frame.color.size());
        for (int i = 0; i < std::ssize(marks); ++i) {
          if (!haze_at(index).Holds(i, kRender.width)) continue;
          frame.color[i].x += kRed * static_cast<float>(with_haze);
          marks[i].x = mask;
        }
        // The last frame has no haze, and so no mask at all.
        const bool last = index + 1 == kFew;
        picture = last ? runner.Run(MovingScene{kOutput, 0}.Render(kRender, index), settings)
                       : runner.Run(frame, settings, {.reactive = marks});
      }
      red[with_haze] = MeanRed(Crop(picture, kOutput.width, {16 * (kFew - 2), 20, {16, 32}}));
    }
    return (red[1] - red[0]) / kRed;
  }

  Picture PlayFew(const Edit& edit = {}, const ViewDesc& desc = kView, Formats formats = {},
                  const OptionalPlanes& more = {}) {
    ViewRunner runner = MakeRunner(desc, formats);
    Picture picture;
    for (int index = 0; index < kFew; ++index) {
      SceneFrame frame = scene_.Render(kRender, index);
      Frame settings;
      if (edit) edit(index, frame, settings);
      picture = runner.Run(frame, settings, more);
    }
    return picture;
  }

  double Score(const Picture& picture) const { return Psnr(picture, scene_.Reference(kFew - 1)); }
};

TEST_P(Options, AMarkedOverlayLeavesNoTrailInTheNextFrame) {
  EXPECT_GT(TrailOfHaze(1, {.reactive_limit = 0}, {.padding = 3, .reactive = kR16F}), 0.1);
  EXPECT_NEAR(TrailOfHaze(1), 0, 0.02);
  EXPECT_NEAR(TrailOfHaze(0.5F), 0, 0.02);
}

TEST_P(Options, AnEmptyMaskChangesNoBitAndAFullOneIsAsGoodAsAReset) {
  const auto with_mask = [&](float value) {
    return PlayFew({}, kView, {.reactive = kR32F},
                   {.reactive = Picture(kRender.width * kRender.height, {value})});
  };
  EXPECT_TRUE(SameBits(with_mask(NAN), PlayFew()));
  const double reset = Score(MakeRunner().Run(scene_.Render(kRender, kFew - 1)));
  EXPECT_GT(Score(with_mask(1e30F)), reset - 0.5);
}

TEST_P(Options, WithoutDepthTheHistoryStillHelps) {
  const Picture picture =
      PlayFew([](int /*index*/, SceneFrame& scene, Frame& /*settings*/) { scene.depth.clear(); });
  const Picture flat = PlayFew([](int /*index*/, SceneFrame& scene, Frame& /*settings*/) {
    std::ranges::fill(scene.depth, Float4{1});
  });
  EXPECT_TRUE(SameBits(picture, flat));
  EXPECT_GT(Score(picture), Score(MakeRunner().Run(scene_.Render(kRender, kFew - 1))) + 1);
}

TEST_P(Options, EncodedColourGivesThePictureOfLinearColour) {
  const Picture linear = PlayFew();
  ViewDesc ldr = kView;
  ldr.hdr = false;
  for (const auto& [encoding, desc] : {std::pair{Encoding::kSrgb, ldr}, {Encoding::kPq, kView}}) {
    const Edit encode = [encoding = encoding](int /*index*/, SceneFrame& scene, Frame& settings) {
      scene.color = EachValue(scene.color, [&](float value) { return FromLinear(encoding, value); });
      settings.encoding = encoding;
    };
    const auto decode = [encoding = encoding](float value) { return ToLinear(encoding, value); };
    EXPECT_GT(Psnr(EachValue(PlayFew(encode, desc), decode), linear), SamePicture());
  }
}

TEST_P(Options, BadEncodedValuesAreRepairedAndAChangeOfEncodingIsAReset) {
  ViewRunner runner = MakeRunner();
  SceneFrame frame = scene_.Render(kRender, 0);
  frame.color[70] = {NAN, INFINITY, -1, 1};
  frame.color[170] = {1e30F, 65504, 2, 1};
  for (const Encoding encoding : {Encoding::kSrgb, Encoding::kPq}) {
    const Picture picture = runner.Run(frame, {.encoding = encoding});
    EXPECT_TRUE(FiniteAndNotNegative(picture));
    EXPECT_TRUE(SameBits(picture, MakeRunner().Run(frame, {.encoding = encoding})));
  }
  EXPECT_EQ(runner.view().repaired_frames(), 2);
}

TEST_P(Options, SharpnessSteepensEdgesAndStaysOutOfTheHistory) {
  const auto steps = [](const Picture& picture) {
    double sum = 0;
    for (size_t i = 1; i < picture.size(); ++i) sum += std::abs(picture[i].y - picture[i - 1].y);
    return sum;
  };
  const auto play = [&](float earlier, float last) {
    return PlayFew([&](int index, SceneFrame& /*scene*/, Frame& settings) {
      settings.sharpness = index + 1 == kFew ? last : earlier;
    });
  };
  const Picture plain = PlayFew();
  const Picture sharpest = play(0, 1e9F);
  EXPECT_TRUE(SameBits(play(1, NAN), plain));
  EXPECT_TRUE(FiniteAndNotNegative(sharpest));
  const double half = steps(play(0, 0.5F));
  EXPECT_GT(half, 1.03 * steps(plain));
  EXPECT_GT(steps(sharpest), 1.03 * half);
  const auto brightness = [](const Picture& picture) { return MeanRed(EachValue(picture, sqrtf)); };
  EXPECT_NEAR(brightness(sharpest) / brightness(plain), 1, 0.01);
}

TEST_P(Options, ASmallerOutputIsThatOfASmallerView) {
  constexpr ViewDesc kLarger = {.output = {150, 101}, .max_render = {90, 50}, .depth_inverted = true};
  const Edit smaller = [](int /*index*/, SceneFrame& /*scene*/, Frame& settings) {
    settings.output_size = kOutput;
  };
  EXPECT_TRUE(SameBits(PlayFew(smaller, kLarger), PlayFew()));
  EXPECT_THAT([&] { MakeRunner().Run(scene_.Render(kRender, 0), {.output_size = {129, 72}}); },
              ThrowsMessage<std::exception>(HasSubstr("output size 129x72 is larger than the view's")));
  EXPECT_THAT([&] { MakeRunner().Run(scene_.Render(kRender, 0), {.output_size = {63, 72}}); },
              ThrowsMessage<std::exception>(HasSubstr("larger than the output, 63x72")));
}

TEST_P(Options, TheHistoryOutlivesAnOutputSizeThatChangesInEveryFrame) {
  constexpr std::array<Extent, kFew> kSizes = {
      {{150, 101}, {121, 70}, {121, 81}, {139, 81}, {133, 75}, kOutput}};
  constexpr ViewDesc kLarger = {
      .output = kSizes[0], .max_render = kRender, .depth_inverted = true, .alpha = true};
  const Picture picture = PlayFew(
      [&](int index, SceneFrame& /*scene*/, Frame& settings) { settings.output_size = kSizes[index]; },
      kLarger);
  const double steady = Score(PlayFew());
  const double reset = Score(MakeRunner().Run(scene_.Render(kRender, kFew - 1)));
  EXPECT_TRUE(FiniteAndNotNegative(picture));
  EXPECT_GT(Score(picture), reset + 0.75 * (steady - reset));
}

TEST_P(Options, ASplitScreenHasTheEngineOnTheLeftAndLeavesItsHistoryAlone) {
  ViewRunner split = MakeRunner();
  ViewRunner whole = MakeRunner();
  ViewRunner off = MakeRunner();
  split.set_overlay({.plain = PlainPart::kRightHalf});
  off.set_overlay({.plain = PlainPart::kAll, .engine_ran = false});
  constexpr Box kLeft = {0, 0, {64, 72}};
  constexpr Box kRight = {65, 0, {63, 72}};
  for (int index = 0; index < 2; ++index) {
    const SceneFrame frame = scene_.Render(kRender, index);
    const Picture picture = split.Run(frame);
    EXPECT_TRUE(SameBits(Crop(picture, 128, kLeft), Crop(whole.Run(frame), 128, kLeft)));
    EXPECT_TRUE(SameBits(Crop(picture, 128, kRight), Crop(off.Run(frame), 128, kRight)));
    EXPECT_EQ(MeanRed(Crop(picture, 128, {64, 0, {1, 72}})), 0);
  }
}

TEST_P(Options, TheLabelIsAsBrightAsItsScene) {
  for (const bool engine_ran : {true, false}) {
    ViewRunner runner = MakeRunner();
    runner.set_overlay({engine_ran ? PlainPart::kNone : PlainPart::kAll, engine_ran, engine_name_, 0.5F});
    SceneFrame frame = scene_.Render(kRender, 0);
    std::ranges::fill(frame.color, Float4{250, 250, 250, 1});
    const Picture picture = runner.Run(frame);
    // The top of the stem of the first "d", and the margin.
    EXPECT_NEAR(picture[kOutput.width + 5].x, 1000, 1);
    EXPECT_EQ(MeanRed(Crop(picture, 128, {0, 0, {128, 1}})), 0);
    EXPECT_NEAR(MeanRed(Crop(picture, 128, {0, 9, {128, 63}})), 250, 15);
  }
  for (const char letter : engine_name_) EXPECT_NE(FindGlyph(letter), nullptr) << letter;
}

// If an operand were missing or too short, the replay would read guard bytes or poison, or write on them.
TEST_P(Options, EveryLaunchIsCapturedAndReplaysExactly) {
  const WeightFile weights = Check(OpenWeights(engine_name_, DefaultDataDir() / "weights"));
  ViewRunner runner = MakeRunner({.output = {22, 18}, .max_render = {13, 9}, .alpha = true});
  std::vector<capture::Launch> launches;
  runner.set_tap([&](EngineView& view, Stream& stream, const Frame& frame) {
    std::ranges::move(
        Check(capture::CaptureFrame(*device_, stream, view, frame, {engine_name_, 0}, weights, nullptr)),
        std::back_inserter(launches));
    return absl::OkStatus();
  });
  for (const auto& [render, output] :
       {std::pair<Extent, Extent>{{13, 9}, {22, 18}}, {{11, 8}, {17, 13}}, {{11, 8}, {17, 13}}}) {
    SceneFrame frame = MovingScene{output}.Render(render, render.width);
    frame.depth.clear();
    runner.Run(frame, {.output_size = output, .encoding = Encoding::kPq, .sharpness = 1},
               {.reactive = frame.color});
  }
  std::set<std::string> stages;
  for (const capture::Launch& launch : launches) {
    SCOPED_TRACE(launch.stage);
    stages.insert(launch.stage);
    EXPECT_EQ(capture::CheckFields(launch.op), absl::OkStatus());
    const capture::Outcome outcome = Check(RunOnce(*device_, launch));
    EXPECT_EQ(outcome.stray_write, "");
    for (const auto& difference : Compare(launch, outcome, RecordedOutcome(launch)))
      EXPECT_EQ(difference.different, 0U);
  }
  if (engine_name_ == "Q") {
    EXPECT_THAT(stages,
                testing::UnorderedElementsAre("resample", "exposure", "repeat", "one_pass", "present"));
  } else {
    EXPECT_THAT(stages, testing::IsSupersetOf({"resample", "decode", "repeat", "reactive", "forget", "back",
                                               "hold", "present"}));
  }
}

INSTANTIATE_TEST_SUITE_P(K, Options, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(M, Options, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(RR, Options, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(E, Options, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Q, Options, testing::ValuesIn(BackendNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
