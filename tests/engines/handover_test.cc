// Q goes back and forth between two pairs of history planes, and the staged engines keep theirs in the first.
#include "engines/temporal/temporal_stages.h"
#include "tests/engines/view_runner.h"

namespace d4r::test {
namespace {

// Of the suite's engine, to Q and from it.
class Handover : public EngineTest {
 protected:
  static constexpr Extent kSmall = {32, 18};
  static constexpr Extent kSize = {64, 36};
  static constexpr ViewDesc kDesc = {
      .output = {70, 41}, .max_render = kSmall, .depth_inverted = true, .alpha = true};
  static constexpr int kLast = 7;

  struct Plan {
    bool to_q = false;
    bool resizes = false;    // the frame before the switch has another size
    int earlier_frames = 0;  // of Q, before a reset
  };

  void SetUp() override {
    EngineTest::SetUp();
    if (device_ != nullptr) q_ = Check(LoadEngine("Q", *device_, DefaultDataDir() / "weights"));
  }

  Picture RunFrame(ViewRunner& runner, int index, bool reset, Extent size = kSize) const {
    return runner.Run(MovingScene{kSize}.Render(kSmall, index), {.reset = reset, .output_size = size});
  }

  // The first picture after the switch.
  Picture Switch(const Plan& plan) {
    ViewRunner runner(*device_, *q_, kDesc);
    for (int index = 0; index < plan.earlier_frames; ++index) RunFrame(runner, index, false);
    if (plan.to_q) runner.SwitchTo(*engine_);
    for (int index = 0; index < kLast; ++index)
      RunFrame(runner, index, index == 0, plan.resizes && index + 1 == kLast ? kDesc.output : kSize);
    runner.SwitchTo(plan.to_q ? *q_ : *engine_);
    return RunFrame(runner, kLast, false);
  }

  static double Score(const Picture& picture) { return Psnr(picture, MovingScene{kSize}.Reference(kLast)); }

  std::unique_ptr<Engine> q_;
};

TEST_P(Handover, KeepsTheHistoryAfterOddAndEvenFramesOfQ) {
  for (const bool to_q : {false, true}) {
    ViewRunner fresh(*device_, to_q ? *q_ : *engine_, kDesc);
    const double without_history = Score(RunFrame(fresh, kLast, true));
    for (const bool resizes : {false, true}) {
      SCOPED_TRACE(testing::Message() << (to_q ? "to Q" : "from Q") << (resizes ? ", with a resize" : ""));
      const Picture picture = Switch({to_q, resizes, 0});
      EXPECT_GT(Score(picture), without_history + 1);
      EXPECT_TRUE(SameBits(Switch({to_q, resizes, 1}), picture));
    }
  }
}

TEST_P(Handover, AWarmViewForgetsWhatQLeft) {
  ViewRunner used(*device_, *q_, kDesc);
  RunFrame(used, 3, false);
  used.SwitchTo(*engine_);
  ASSERT_TRUE(used.view().temporal()->Restart(kDesc));
  ViewRunner fresh(*device_, *engine_, kDesc);
  for (int index = 0; index < 2; ++index)
    EXPECT_TRUE(SameBits(RunFrame(used, index, false), RunFrame(fresh, index, false))) << index;
}

INSTANTIATE_TEST_SUITE_P(K, Handover, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(M, Handover, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(RR, Handover, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(E, Handover, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Q, Handover, testing::ValuesIn(BackendNames()), NameOfDevice);

}  // namespace
}  // namespace d4r::test
