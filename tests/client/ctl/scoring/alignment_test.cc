// Mistakes in jitter and motion, on clips that are drawn here.
#include "client/ctl/scoring/alignment.h"

#include <cmath>
#include <random>

#include "tests/support/clip_fixtures.h"

namespace d4r::clip {
namespace {

constexpr Size kSize = {64, 40};

struct AlignmentTest : ::testing::Test {
  // Hard-edged blobs that move by `speed`, under noise of that amplitude.
  void Draw(Vec2 speed, float contrast = 1, float noise = 0) {
    std::mt19937 random(5);
    std::uniform_real_distribution<float> centred(-0.5f, 0.5f);
    clip.frames.clear();
    for (int n = 0; n < 7; ++n) {
      const FrameInfo frame = {.exr = folder / absl::StrCat(n, ".exr"),
                               .render = kSize,
                               .output = {3 * kSize.width, 3 * kSize.height},
                               .jitter = {centred(random), centred(random)}};
      FramePixels pixels = {{kSize, 3}, {kSize, 2}, {kSize, 1}};
      for (int j = 0; j < kSize.height; ++j) {
        for (int i = 0; i < kSize.width; ++i) {
          const float x = i + 0.5f - frame.jitter[0] - n * speed[0];
          const float y = j + 0.5f - frame.jitter[1] - n * speed[1];
          const float wave =
              std::sin(0.5f * x + 2 * std::sin(0.23f * y)) + std::sin(0.43f * y + std::sin(0.31f * x));
          std::fill_n(pixels.color.At(i, j), 3,
                      1 + contrast * 0.5f * std::tanh(3 * wave) + noise * centred(random));
          std::ranges::copy(Vec2{-speed[0], -speed[1]}, pixels.motion.At(i, j));
        }
      }
      WriteFrame(frame.exr, pixels, Precision::kFloat);
      clip.frames.push_back(frame);
    }
  }

  Alignment Find(const Correction& mistake = {}) const {
    Clip wrong = clip;
    for (FrameInfo& frame : wrong.frames) frame = mistake.Apply(frame);
    return Must(FindBestAlignment(wrong, Inputs::kClean));
  }

  ScratchFolder folder;
  Clip clip;
};

TEST_F(AlignmentTest, UndoesEachUsualMistake) {
  Draw({1.3f, -0.8f});
  for (const Correction& mistake :
       {Correction{}, Correction{.jitter = {-1, -1}}, Correction{.jitter = {1, -1}},
        Correction{.jitter = {0.5f, 0.5f}}, Correction{.jitter = {2 / 64.f, -2 / 40.f}},
        Correction{.motion = {-1, -1}}, Correction{.motion = {-1, 1}}, Correction{.motion = {3, 3}},
        Correction{.motion = {1 / 64.f, 1 / 40.f}}, Correction{.motion = {-64, 40}},
        Correction{{1, -1}, {1, -1}}, Correction{{-1, -1}, {-1, -1}}}) {
    SCOPED_TRACE(::testing::PrintToString(std::pair(mistake.jitter, mistake.motion)));
    const Alignment found = Find(mistake);
    for (int axis = 0; axis < 2; ++axis) {
      EXPECT_FLOAT_EQ(found.best.jitter[axis] * mistake.jitter[axis], 1);
      EXPECT_FLOAT_EQ(found.best.motion[axis] * mistake.motion[axis], 1);
    }
    EXPECT_EQ(found.mismatch < 0.85, mistake != Correction()) << found.mismatch;
  }
}

TEST_F(AlignmentTest, FindsLittleWhereThereIsNothingToGoBy) {
  Draw({0, 0});
  EXPECT_EQ(Find({.motion = {-1, -1}}).best, Correction());
  Draw({1.3f, -0.8f}, /*contrast=*/0);
  EXPECT_EQ(Find().best, Correction());
  Draw({1.3f, -0.8f}, /*contrast=*/0, /*noise=*/1);
  EXPECT_GT(Find().mismatch, 0.9);
}

}  // namespace
}  // namespace d4r::clip
