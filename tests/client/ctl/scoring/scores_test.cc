// Scores, and the peers that they are compared with.
#include "client/ctl/scoring/scores.h"

#include <cmath>

#include "client/ctl/scoring/bilinear.h"
#include "client/ctl/scoring/taau.h"
#include "client/ctl/scoring/tone.h"
#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;

constexpr Size kSize = {24, 16};

Picture Flat(float value, Size size = kSize) { return {size, 3, value}; }

TEST(ToneTest, FollowsItsFormulaAndTamesBadValues) {
  Picture color({2, 1}, 3);
  color.values = {0, 1, 0.25f, -1, NAN, INFINITY};
  EXPECT_THAT(ToneCurve().Apply(color).values,
              ElementsAre(0, FloatNear(0.72974f, 1e-5f), FloatNear(0.48116f, 1e-5f), 0, 0, 1));
  EXPECT_THAT((ToneCurve{.hdr = false, .gain = 2}.Apply(color).values), ElementsAre(0, 1, 0.5f, 0, 0, 1));
}

TEST(ScoresTest, PsnrOfAKnownError) {
  EXPECT_NEAR(Psnr(Flat(0.6f), Flat(0.5f)), 20, 1e-4);
  EXPECT_EQ(Psnr(Flat(0.5f), Flat(0.5f)), kMaxPsnr);
}

TEST(ScoresTest, SsimOfKnownPictures) {
  EXPECT_NEAR(Ssim(Pattern(kSize, 3), Pattern(kSize, 3)), 1, 1e-9);
  for (const Size size : {kSize, Size{2, 2}}) {
    EXPECT_NEAR(Ssim(Flat(0.25f, size), Flat(0.5f, size)), 0.2501 / 0.3126, 1e-9);
  }
  // Stripes of 0.5 +- 0.1 have a variance of 0.01 in every window, and flat grey has none.
  Picture stripes = Flat(0);
  for (size_t i = 0; i < stripes.values.size(); ++i) stripes.values[i] = i / 3 % 2 == 0 ? 0.4f : 0.6f;
  EXPECT_NEAR(Ssim(stripes, Flat(0.5f)), 0.0009 / 0.0109, 1e-5);
}

TEST(ScoresTest, FlickerIsTheChangeOfTheError) {
  Scorer scorer;
  EXPECT_EQ(scorer.Score(0, Flat(0.3f), Flat(0.2f)).flicker, std::nullopt);
  EXPECT_NEAR(scorer.Score(1, Flat(0.7f), Flat(0.6f)).flicker.value(), 0, 1e-6);
  EXPECT_NEAR(scorer.Score(2, Flat(0.5f), Flat(0.6f)).flicker.value(), 0.2, 1e-6);
  EXPECT_EQ(scorer.Score(4, Flat(0.5f), Flat(0.6f)).flicker, std::nullopt);
}

TEST(PeersTest, KeepGreyFlatAtAnyRatio) {
  for (const auto& [render, output] :
       {std::pair<Size, Size>{{1, 1}, {2, 2}}, {{7, 5}, {13, 9}}, {{5, 5}, {15, 5}}}) {
    const FrameInfo frame = {.render = render, .output = output, .jitter = {0.4f, -0.3f}, .pre_exposure = 2};
    FramePixels pixels = PatternFrame(render);
    pixels.color = Flat(0.5f, render);
    pixels.motion.values[0] = NAN;
    Taau taau({});
    for (const Picture& result : {UpscaleBilinear(pixels.color, frame.jitter, output, {}),
                                  taau.Upscale(frame, pixels), taau.Upscale(frame, pixels)}) {
      EXPECT_EQ(result.size, output);
      EXPECT_THAT(result.values, Each(FloatNear(0.5f, 1e-4f)));
    }
  }
}

TEST(PeersTest, TaauForgetsOnlyOnAReset) {
  const FramePixels pixels = PatternFrame(kSize);
  constexpr Size kOutput = {48, 32};
  Taau taau({});
  const Picture first = taau.Upscale({.render = kSize, .output = kOutput}, pixels);
  EXPECT_NE(taau.Upscale({.render = kSize, .output = kOutput}, pixels).values, first.values);
  EXPECT_EQ(taau.Upscale({.render = kSize, .output = kOutput, .reset = true}, pixels).values, first.values);
}

TEST(PeersTest, TaauGivesTheSamePictureUnderOtherConventions) {
  const Clip clip = Must(LoadClip(SampleClip()));
  Taau plain(clip);
  Taau other({.depth_inverted = false, .motion_jittered = true});
  Vec2 last_jitter = {0, 0};
  for (int n = 0; n < 3; ++n) {
    FrameInfo frame = clip.frames[n];
    FramePixels pixels = Must(ReadFrame(frame));
    const Picture expected = ToneCurve().Apply(plain.Upscale(frame, pixels));
    frame.motion_scale = {-4, 8};
    frame.pre_exposure = 1 + 3 * n;
    for (float& value : pixels.color.values) value *= frame.pre_exposure;
    for (float& depth : pixels.depth.values) depth = -depth;
    for (size_t i = 0; i < pixels.motion.values.size(); ++i) {
      float& value = pixels.motion.values[i];
      value = (value + last_jitter[i % 2] - frame.jitter[i % 2]) / frame.motion_scale[i % 2];
    }
    last_jitter = frame.jitter;
    EXPECT_GT(Psnr(ToneCurve{.gain = 1 / frame.pre_exposure}.Apply(other.Upscale(frame, pixels)), expected),
              60);
  }
}

TEST(PeersTest, MatchTheirPublishedScoresOnTheCourtyard) {
  if (!std::filesystem::exists(CourtyardClip())) GTEST_SKIP() << "no clip at " << CourtyardClip();
  const Clip clip = Must(LoadClip(CourtyardClip()));
  Taau taau(clip);
  FramePixels pixels;
  Picture temporal;
  for (const FrameInfo& frame : clip.frames) {
    pixels = Must(ReadFrame(frame));
    temporal = taau.Upscale(frame, pixels);
  }
  const ToneCurve curve;
  const FrameInfo& last = clip.frames.back();
  const Picture reference = curve.Apply(Must(ReadReference(last)));
  EXPECT_NEAR(Psnr(curve.Apply(UpscaleBilinear(pixels.color, last.jitter, clip.output, curve)), reference),
              23.03, 0.005);
  EXPECT_NEAR(Psnr(curve.Apply(temporal), reference), 26.24, 0.005);
}

}  // namespace
}  // namespace d4r::clip
