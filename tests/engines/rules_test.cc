// What holds by rule and not by training: depth as a distance, lights in the dark, negative colour, alpha,
// and a paused game.
#include <cmath>

#include "tests/engines/view_runner.h"

namespace d4r::test {
namespace {

using enum PixelFormat;

struct Point {
  Float4 color;
  float depth = 0.01F;
  float motion_x = 0, motion_y = 0;  // in render pixels
};

// Of a place in render pixels, and the frame's number.
using Drawing = std::function<Point(float x, float y, int frame)>;

SceneFrame Film(const Drawing& drawing, Extent render, int index) {
  SceneFrame frame = MovingScene{{2 * render.width, 2 * render.height}, 0}.Render(render, index);
  std::ranges::fill(frame.diffuse_albedo, Float4{0.4F, 0.4F, 0.4F, 1});
  std::ranges::fill(frame.normals, Float4{0, 0, 1, 1});
  for (int y = 0, i = 0; y < render.height; ++y) {
    for (int x = 0; x < render.width; ++x, ++i) {
      const Point point = drawing(x + 0.5F - frame.jitter[0], y + 0.5F - frame.jitter[1], index);
      frame.color[i] = point.color;
      frame.depth[i] = {point.depth};
      frame.motion[i] = {point.motion_x, point.motion_y};
    }
  }
  return frame;
}

Float4 Grey(float value, float alpha = 1) { return {value, value, value, alpha}; }
float Weave(float x, float y) { return 0.3F + 0.2F * std::sin(1.3F * x + 0.4F * y) * std::sin(0.9F * y); }

class Rules : public EngineTest {
 protected:
  static constexpr Extent kSmall = {32, 20};

  static ViewDesc ViewOf(Extent render, bool alpha = false) {
    return {{2 * render.width, 2 * render.height}, render, true, true, false, false, alpha};
  }

  Picture Show(const Drawing& drawing, int frames, const Frame& settings = {}, Extent render = kSmall) {
    ViewRunner runner = MakeRunner(ViewOf(render));
    Picture picture;
    for (int index = 0; index < frames; ++index) picture = runner.Run(Film(drawing, render, index), settings);
    return picture;
  }
};

TEST_P(Rules, DepthMayBeADistanceInAnyUnitAndOfEitherSign) {
  const Picture plain = Play();
  // The discs are at 20 units and the ground at 100. With the second, only the ground is beyond 1.
  for (const float unit : {100.F, 0.03F, -1.F}) {
    ViewDesc desc = kView;
    desc.depth_inverted = unit < 0;
    ViewRunner runner = MakeRunner(desc);
    Picture picture;
    for (int index = 0; index < kFrames; ++index) {
      SceneFrame frame = scene_.Render(kRender, index);
      for (Float4& depth : frame.depth) depth.x = unit / depth.x;
      picture = runner.Run(frame);
    }
    EXPECT_GT(Psnr(picture, plain), SamePicture()) << unit;
    EXPECT_EQ(runner.view().repaired_frames(), 0U) << unit;
  }
}

TEST_P(Rules, ADistantSkyIsZeroOrInfinite) {
  const auto with_sky = [&](float sky, bool inverted) {
    ViewDesc desc = ViewOf(kSmall);
    desc.depth_inverted = inverted;
    const Drawing mast = [&](float x, float y, int frame) {
      const bool hit = std::abs(x - 9 - 0.6F * frame + 0.1F * y) < 0.8F;
      return hit ? Point{Grey(0.05F), inverted ? 0.25F : 4, -0.6F} : Point{Grey(1 + Weave(x, y)), sky};
    };
    ViewRunner runner = MakeRunner(desc);
    Picture picture;
    for (int index = 0; index < 6; ++index) picture = runner.Run(Film(mast, kSmall, index));
    EXPECT_EQ(runner.view().repaired_frames(), 0U) << sky;
    return picture;
  };
  const Picture plain = with_sky(0, true);
  for (const float sky : {0.F, INFINITY}) EXPECT_TRUE(SameBits(with_sky(sky, false), plain)) << sky;
}

// The exposure's grid has every eighth column of these frames, and the lamp lies between two.
TEST_P(Rules, ALampInTheDarkIsNotClipped) {
  constexpr Extent kWide = {256, 4};
  constexpr float kLamp = 900;
  const auto middle = [&](int frames, float exposure) {
    const Drawing night = [](float x, float y, int /*frame*/) {
      return Point{Grey(x > 85.5F && x < 91.5F ? kLamp : 1e-7F * Weave(x, y))};
    };
    return Show(night, frames, {.exposure = exposure}, kWide)[4 * 2 * kWide.width + 177].y;
  };
  EXPECT_NEAR(middle(10, 0) / kLamp, 1, 0.1);
  EXPECT_NEAR(middle(1, 2) / kLamp, 1, 0.1) << "a stated exposure leaves room from the first frame on";
}

TEST_P(Rules, LampsKeepTheirEnergyHoweverDarkTheRest) {
  for (const float exposure : {0.F, 0.5F}) {
    const auto energy = [&](float light) {
      const Drawing street = [&](float x, float y, int /*frame*/) {
        const bool lamp = std::hypot(std::fmod(x, 15.3F) - 7, y - 6 - 0.3F * x) < 2;
        return Point{lamp ? Float4{700, 500, 90, 1} : Grey(light * Weave(x, y))};
      };
      double sum = 0;
      for (const Float4& pixel : Show(street, kFrames, {.exposure = exposure})) sum += pixel.x;
      return sum;
    };
    EXPECT_NEAR(energy(1e-8F) / energy(2e-3F), 1, 0.1) << exposure;
  }
}

TEST_P(Rules, NegativeColourPassesThroughAndOtherColourStaysAboveZero) {
  constexpr Float4 kWideRed = {3.3F, -0.25F, -0.04F, 1};
  const Drawing banner = [&](float x, float y, int frame) {
    const bool hit = std::abs(x - 10 - 0.4F * frame) < 6 && y < 10;
    return hit ? Point{kWideRed, 0.1F, -0.4F} : Point{{Weave(x, y), Weave(x, y) > 0.3F ? 2.F : 0, 0, 1}};
  };
  for (const PixelFormat format : {kRgba16F, kRgba32F, kR11G11B10F}) {
    ViewRunner runner = MakeRunner(ViewOf(kSmall), {.output = format});
    for (int index = 0; index < 8; ++index) {
      const bool plain = index == 7;
      if (plain) runner.set_overlay({.plain = PlainPart::kAll, .engine_ran = false});
      const Picture picture = runner.Run(Film(banner, kSmall, index), {.sharpness = index % 2 * 0.5F});
      const Float4 inside = picture[8 * 2 * kSmall.width + 23];
      const float sign = format == kR11G11B10F ? 0 : 1;
      EXPECT_NEAR(inside.x, kWideRed.x, 0.16) << index;
      EXPECT_NEAR(inside.y, sign * kWideRed.y, 0.012) << index;
      EXPECT_NEAR(inside.z, sign * kWideRed.z, 0.002) << index;
      // RR's filters reach further than this.
      if (engine_name_ == "RR") continue;
      EXPECT_TRUE(FiniteAndNotNegative({picture.begin() + 26 * 2 * kSmall.width, picture.end()})) << index;
    }
    EXPECT_EQ(runner.view().repaired_frames(), 0U);
  }
}

TEST_P(Rules, TheMostNegativeColourStaysFinite) {
  const Drawing drawing = [](float x, float y, int frame) {
    return Point{Grey(x < 16 && frame < 3 ? -1e30F : Weave(x, y) * (frame == 1 ? 1e-9F : 1))};
  };
  ViewRunner runner = MakeRunner(ViewOf(kSmall), {.output = kRgba16F});
  for (int index = 0; index < 5; ++index) {
    for (const Float4& p : runner.Run(Film(drawing, kSmall, index)))
      ASSERT_TRUE(std::isfinite(p.x + p.y + p.z)) << index;
  }
}

// The leaf's alpha is its coverage, so the true edge is known.
TEST_P(Rules, AlphaFollowsAMovingEdge) {
  constexpr int kLast = 15;
  for (const float speed : {0.37F, 2.6F}) {
    const Drawing leaf = [&](float x, float y, int frame) {
      const bool hit =
          std::hypot(0.7F * (x - 16 - speed * (frame - kLast)), y - 10 - 0.2F * (frame - kLast)) < 6;
      return hit ? Point{Grey(0.6F), 0.1F, -speed, -0.2F} : Point{Grey(0.2F, 0)};
    };
    const auto error_from = [&](int first) {
      ViewRunner runner = MakeRunner(ViewOf({96, 20}, true));
      const Drawing shifted = [&](float x, float y, int frame) { return leaf(x - 48, y, frame); };
      Picture picture;
      for (int index = first; index <= kLast; ++index) picture = runner.Run(Film(shifted, {96, 20}, index));
      double sum = 0;
      for (int i = 0; i < std::ssize(picture); ++i) {
        float covered = 0;
        for (int tap = 0; tap < 16; ++tap) {
          const int x = 4 * (i % 192) + tap % 4;
          const int y = 4 * (i / 192) + tap / 4;
          covered += shifted((x + 0.5F) / 8, (y + 0.5F) / 8, kLast).color.w / 16;
        }
        sum += std::pow(picture[i].w - covered, 2);
      }
      return sum;
    };
    EXPECT_LT(error_from(0), 0.5 * error_from(kLast)) << speed;
  }
}

TEST_P(Rules, APausedGameKeepsItsPictureAndStillShowsChanges) {
  constexpr Extent kSize = {2 * kSmall.width, 2 * kSmall.height};
  // In the second, the repeated frame still has the vectors of its last step. They are followed once.
  for (const float speed : {0.F, 1.F}) {
    const MovingScene scene = {kSize, speed};
    ViewRunner runner = MakeRunner(ViewOf(kSmall, true));
    const auto repeat = [&](const SceneFrame& frame, int times) {
      Picture picture;
      for (int i = 0; i < times; ++i) picture = runner.Run(frame);
      return picture;
    };
    for (int index = 0; index < kFrames; ++index) runner.Run(scene.Render(kSmall, index));
    SceneFrame paused = scene.Render(kSmall, kFrames - 1);
    const Picture held = repeat(paused, 6);
    EXPECT_TRUE(SameBits(repeat(paused, 6), held)) << speed;
    const Picture reference = scene.Reference(kFrames - 1);
    const double alone = Psnr(MakeRunner(ViewOf(kSmall)).Run(paused), reference);
    EXPECT_GT(Psnr(held, reference), alone + (speed == 0 ? 1 : -1.5)) << speed;

    for (int i = 0; i < 25; ++i) paused.color[(2 + i / 5) * kSmall.width + 2 + i % 5] = Grey(3);
    const Picture changed = repeat(paused, 8);
    EXPECT_NEAR(changed[9 * kSize.width + 9].y, 3, 0.6) << speed;
    EXPECT_TRUE(SameBits({changed.end() - 8 * kSize.width, changed.end()},
                         {held.end() - 8 * kSize.width, held.end()}));
  }
}

TEST_P(Rules, AGameThatNeverJittersRunsNoMoreOps) {
  ViewRunner runner = MakeRunner(ViewOf(kSmall));
  const SceneFrame frame = MovingScene{{2 * kSmall.width, 2 * kSmall.height}}.Render(kSmall, 3);
  runner.Run(frame);
  const std::vector<size_t> usual = runner.ops();
  for (int i = 0; i < 2; ++i) runner.Run(frame);
  EXPECT_EQ(runner.ops(), usual);
}

INSTANTIATE_TEST_SUITE_P(K, Rules, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(M, Rules, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(RR, Rules, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(E, Rules, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Q, Rules, testing::ValuesIn(BackendNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
