// Switching engines under running views.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <future>

#include "tests/support/daemon_client.h"
#include "tests/support/daemon_stub.h"
#include "tests/support/fake_engine.h"

namespace d4r {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SwitchingTest : public testing::TestWithParam<bool> {
 protected:
  SwitchingTest() { daemon_.Start({GetParam() ? "--gpu" : "--nogpu"}); }

  // The refusal; empty for a success.
  std::string Use(const std::string& engine, uint64_t client = 0) const {
    v1::UseEngineRequest request;
    request.set_engine(engine);
    request.set_client(client);
    v1::UseEngineReply reply;
    return DaemonStub(daemon_.socket_dir())
        .Call(&v1::Control::Stub::UseEngine, request, reply)
        .error_message();
  }

  v1::GetStatusReply Status() const {
    v1::GetStatusReply reply;
    EXPECT_TRUE(DaemonStub(daemon_.socket_dir()).Call(&v1::Control::Stub::GetStatus, {}, reply).ok());
    return reply;
  }

  // Runs a frame.
  static std::string EngineOf(Scene& scene) {
    EXPECT_EQ(scene.Run(), D4R_OK);
    return scene.result.engine;
  }

  DaemonProcess daemon_;
  TestClient client_{daemon_};
};

INSTANTIATE_TEST_SUITE_P(On, SwitchingTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Gpu" : "Cpu"; });

TEST_P(SwitchingTest, TheHistoryCarriesOverAndEveryoneLearnsOfIt) {
  Scene scene(client_);
  scene.AddGuides();
  EXPECT_EQ(EngineOf(scene), "Nearest");
  ASSERT_EQ(Use("guided"), "");
  EXPECT_EQ(EngineOf(scene), "Guided");
  EXPECT_EQ(scene.images->frames_in_history(), 2);

  d4r_view_info info = {.size = sizeof info};
  ASSERT_EQ(d4r_view_get_info(client_.get(), scene.view, &info), D4R_OK);
  EXPECT_STREQ(info.engine, "Guided");
  EXPECT_STREQ(info.stage_names[0], "guides");
  EXPECT_EQ(Status().clients(0).views(0).engine(), "Guided");
  EXPECT_EQ(daemon_.Metric("d4r_frames_total{engine=\"Nearest\"}"), 1);
  EXPECT_EQ(daemon_.Metric("d4r_frames_total{engine=\"Guided\"}"), 1);
  EXPECT_EQ(daemon_.Metric("d4r_engine_views{engine=\"Nearest\"}"), 0);
  EXPECT_EQ(daemon_.Metric("d4r_engine_views{engine=\"Guided\"}"), 1);
  EXPECT_EQ(daemon_.Metric("d4r_engine_switches_total{engine=\"Guided\"}"), 1);
  EXPECT_EQ(daemon_.Metric("d4r_memory_bytes{use=\"views\"}"), info.device_bytes);
}

TEST_P(SwitchingTest, AFrameEndsOnTheEngineThatItBeganOn) {
  Scene scene(client_, "latched");
  if (GetParam()) {
    ASSERT_EQ(scene.MoveToGpuMemory(), D4R_OK);  // the latch cannot be opened in a copy
  }
  const uint32_t running = scene.Submit();
  const uint32_t queued = scene.Submit();
  ASSERT_TRUE(scene.AwaitAtLatch());
  EXPECT_EQ(Use("cramped"), "");
  EXPECT_EQ(Use("nearest"), "");
  scene.OpenLatch();
  ASSERT_EQ(scene.Wait(running), D4R_OK);
  EXPECT_STREQ(scene.result.engine, "Latched");
  ASSERT_EQ(scene.Wait(queued), D4R_OK);
  EXPECT_STREQ(scene.result.engine, "Nearest");
  EXPECT_EQ(scene.images->frames_in_history(), 2);
}

TEST_P(SwitchingTest, AFrameThatWaitsForItsInputsDoesNotHoldUpTheSwitch) {
  Scene scene(client_);
  const uint32_t waiting = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
  EXPECT_EQ(Use("cramped"), "");
  scene.SetReady(waiting);
  EXPECT_EQ(scene.Wait(waiting), D4R_OK);
  EXPECT_EQ(EngineOf(scene), "Cramped");
  EXPECT_EQ(scene.images->frames_in_history(), 2);
}

TEST_P(SwitchingTest, NoFrameOrMemoryIsLostInManySwitches) {
  Scene scene(client_);
  scene.AddGuides();
  ASSERT_EQ(scene.Run(), D4R_OK);
  const uint64_t memory = Status().memory_in_use_bytes();
  const auto switcher = std::async(std::launch::async, [&] {
    for (int i = 0; i < 100; ++i) EXPECT_EQ(Use(i % 2 == 0 ? "guided" : "nearest"), "");
  });
  for (int frames = 2; switcher.wait_for(std::chrono::microseconds(200)) != std::future_status::ready;
       ++frames) {
    ASSERT_EQ(scene.Run(), D4R_OK) << client_.error();
    ASSERT_TRUE(scene.images->ShowsInputs());
    ASSERT_EQ(scene.images->frames_in_history(), frames);
  }
  EXPECT_EQ(daemon_.Metric("d4r_engine_switches_total{engine=\"Guided\"}"), 50);
  EXPECT_EQ(Status().memory_in_use_bytes(), memory);
}

TEST_P(SwitchingTest, ARefusalChangesNothing) {
  EXPECT_THAT(Use("guided"), HasSubstr("there is no view"));
  Scene first(client_);
  Scene second(client_);
  first.AddGuides();
  ASSERT_EQ(first.Run(), D4R_OK);
  EXPECT_THAT(Use("guided"), HasSubstr("no frame yet"));
  ASSERT_EQ(second.Run(), D4R_OK);

  EXPECT_THAT(Use("guided"), AllOf(HasSubstr("view " + std::to_string(second.view)),
                                   HasSubstr("diffuse_albedo is missing")));
  EXPECT_THAT(Use("cramped"), HasSubstr("out of fake memory"));
  EXPECT_THAT(Use("nonesuch"), HasSubstr("no engine \"nonesuch\""));
  EXPECT_THAT(Use(""), HasSubstr("no engine \"\""));
  EXPECT_EQ(Use("wrong"), "engine Wrong is withheld: a test says so");
  EXPECT_THAT(Use("latched", 99), HasSubstr("no client 99"));
  for (Scene* scene : {&first, &second}) {
    EXPECT_EQ(EngineOf(*scene), "Nearest");
    EXPECT_EQ(scene->images->frames_in_history(), 2);
  }
  EXPECT_EQ(Status().default_engine(), "Nearest");
  Scene only(client_, "cramped");  // which the failed switch has let go of
  EXPECT_EQ(EngineOf(only), "Cramped");
}

// The fake GPU aborts if memory is freed while a stream waits.
TEST_P(SwitchingTest, ARefusalFreesNothingUnderAWaitingFrame) {
  Scene first(client_);
  const Scene second(client_);
  const uint32_t waiting = first.Submit(D4R_FRAME_ORDER_BY_WORDS);
  EXPECT_THAT(Use("cramped"), HasSubstr("out of fake memory"));
  first.SetReady(waiting);
  EXPECT_EQ(first.Wait(waiting), D4R_OK);
}

TEST_P(SwitchingTest, AQueuedFrameWithoutGuidesStopsTheSwitch) {
  Scene scene(client_);
  const uint32_t plain = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
  scene.AddGuides();
  const uint32_t guided = scene.Submit();
  EXPECT_THAT(Use("guided"), HasSubstr("diffuse_albedo is missing"));
  scene.SetReady(plain);
  ASSERT_EQ(scene.Wait(guided), D4R_OK);
  EXPECT_EQ(Use("guided"), "");
}

TEST_P(SwitchingTest, AGameThatDropsItsGuidesLaterStillGetsAPicture) {
  Scene scene(client_);
  scene.AddGuides();
  ASSERT_EQ(scene.Run(), D4R_OK);
  ASSERT_EQ(Use("guided"), "");
  scene.frame.roughness = {};
  EXPECT_EQ(scene.Run(), D4R_ERROR_UNSUPPORTED);
  EXPECT_THAT(client_.error(), HasSubstr("roughness is missing"));
  EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
}

TEST_P(SwitchingTest, LaterViewsFollowUnlessTheyNameAnEngineOrItNeedsGuides) {
  ASSERT_EQ(Use("report"), "");
  Scene unnamed(client_);
  Scene named(client_, "nearest");
  unnamed.AddGuides();
  named.AddGuides();
  EXPECT_EQ(EngineOf(unnamed), "Report");
  EXPECT_EQ(EngineOf(named), "Nearest");
  ASSERT_EQ(Use("guided"), "");
  Scene later(client_);
  EXPECT_EQ(EngineOf(later), "Report");
  EXPECT_EQ(EngineOf(named), "Guided");
}

TEST_P(SwitchingTest, OneClientMayBeSwitchedAlone) {
  Scene chosen(client_);
  const TestClient other_client(daemon_);
  Scene other(other_client);
  ASSERT_EQ(Use("report", Status().clients(0).id()), "");
  Scene chosen_later(client_);
  Scene other_later(other_client);
  EXPECT_EQ(EngineOf(chosen), "Report");
  EXPECT_EQ(EngineOf(chosen_later), "Report");
  EXPECT_EQ(EngineOf(other), "Nearest");
  EXPECT_EQ(EngineOf(other_later), "Nearest");

  ASSERT_EQ(Use("nearest"), "");
  Scene last(client_);
  EXPECT_EQ(EngineOf(last), "Nearest");
}

TEST_P(SwitchingTest, ARestartedDaemonGivesTheEngineThatTheGameAskedFor) {
  Scene scene(client_);
  ASSERT_EQ(Use("report"), "");
  daemon_.Kill();
  daemon_.Start();
  ASSERT_TRUE(scene.RunUntilNeural());
  d4r_view_info info = {.size = sizeof info};
  ASSERT_EQ(d4r_view_get_info(client_.get(), scene.view, &info), D4R_OK);
  EXPECT_STREQ(info.engine, "Nearest");
}

TEST_P(SwitchingTest, ClientsMayComeAndGoAndTheDaemonStopMeanwhile) {
  const Scene staying(client_);
  const auto switch_until_stopped = [&](const char* engine) {
    std::string refusal;
    while (refusal.empty()) refusal = Use(engine);
    EXPECT_THAT(refusal, testing::Not(HasSubstr("Deadline")));
  };
  [[maybe_unused]] const auto first = std::async(std::launch::async, switch_until_stopped, "report");
  [[maybe_unused]] const auto second = std::async(std::launch::async, switch_until_stopped, "nearest");
  for (int i = 0; i < 30; ++i) {
    const TestClient passing(daemon_);
    Scene scene(passing);
    EXPECT_EQ(scene.Run(), D4R_OK);
  }
  daemon_.Signal(SIGTERM);
  EXPECT_EQ(daemon_.Wait(), 0);
}

}  // namespace
}  // namespace d4r
