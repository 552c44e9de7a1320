// The daemon is absent, killed, halted or replaced under a game.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <thread>

#include "client/lib/request.h"
#include "tests/support/daemon_client.h"

namespace d4r {
namespace {

using testing::HasSubstr;

constexpr uint32_t kByWords = D4R_FRAME_ORDER_BY_WORDS;
constexpr uint32_t kShortTimeoutMs = 200;

void ExpectScaled(Scene& scene, d4r_status status, d4r_status reason) {
  EXPECT_EQ(status, reason);
  EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
  EXPECT_EQ(scene.images->output[17][31], scene.images->color[8][15]);
}

void ExpectFreshStart(Scene& scene) {
  ASSERT_TRUE(scene.RunUntilNeural());
  EXPECT_TRUE(scene.images->ShowsInputs());
  EXPECT_EQ(scene.images->frames_in_history(), 1);
}

std::jthread StartWatchdog(const TestClient& client) {
  return std::jthread([&client](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      d4r_client_watchdog(client.get());
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
}

TEST(RecoveryTest, AGameMayStartBeforeTheDaemon) {
  DaemonProcess daemon;
  const TestClient client(daemon);
  EXPECT_EQ(d4r_client_connect(client.get()), D4R_ERROR_NO_DAEMON);
  EXPECT_THAT(client.error(), HasSubstr(daemon.socket_dir() + "/frames.sock"));
  EXPECT_THAT(client.error(), HasSubstr("PRESSURE_VESSEL_FILESYSTEMS_RO"));
  Scene scene(client);
  ExpectScaled(scene, scene.Run(), D4R_ERROR_NO_DAEMON);
  d4r_view_info info = {.size = sizeof info};
  EXPECT_EQ(d4r_view_get_info(client.get(), scene.view, &info), D4R_ERROR_NO_DAEMON);

  daemon.Start();
  ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
  EXPECT_EQ(scene.Run(), D4R_OK);
  EXPECT_EQ(daemon.Metric("d4r_fallback_frames_total"), 1);
  EXPECT_EQ(daemon.Metric(R"(d4r_game_fallback_frames_total{game="libd4r_test",reason="absent"})"), 1);
  EXPECT_EQ(daemon.Metric(R"(d4r_game_fallback_frames_total{game="libd4r_test",reason="late"})"), 0);
}

TEST(RecoveryTest, TheLongestPauseWithoutADaemonIsReportedOnce) {
  DaemonProcess daemon;
  const TestClient client(daemon);
  Scene scene(client);
  const auto run = [&](float pause_ms) {
    d4r_ring_request request = SceneImages::RequestIn(scene.buffer);
    request.pause_ms = pause_ms;
    uint32_t number = 0;
    EXPECT_EQ(d4r_frame_submit_request(client.get(), scene.view, &request, &number), D4R_OK);
    return scene.Wait(number);
  };
  for (const float pause_ms : {3.0F, 500.0F, NAN, 4.0F}) EXPECT_EQ(run(pause_ms), D4R_ERROR_NO_DAEMON);
  daemon.Start();
  ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
  for (const float pause_ms : {2.0F, 0.0F, 125.0F}) EXPECT_EQ(run(pause_ms), D4R_OK) << client.error();
  EXPECT_TRUE(scene.images->ShowsInputs());
  EXPECT_EQ(daemon.Metric(R"(d4r_game_pause_seconds_count{game="libd4r_test"})"), 2);
  EXPECT_EQ(daemon.Metric(R"(d4r_game_pause_seconds_sum{game="libd4r_test"})"), 0.625);
}

TEST(RecoveryTest, AKillMidFrameGivesAScaledFrameAndTheNextDaemonGetsEverything) {
  DaemonProcess daemon;
  daemon.Start();
  const TestClient client(daemon);
  Scene plain(client);
  Scene latched(client, "latched");
  ASSERT_EQ(plain.Run(), D4R_OK);
  const uint32_t number = latched.Submit();
  ASSERT_TRUE(latched.AwaitAtLatch());
  {
    const std::jthread killer([&] { daemon.Kill(); });
    ExpectScaled(latched, latched.Wait(number), D4R_ERROR_NO_DAEMON);
  }
  ExpectScaled(plain, plain.Run(), D4R_ERROR_NO_DAEMON);

  daemon.Start({"--gpu"});
  ExpectFreshStart(plain);
  ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
  latched.OpenLatch();
  EXPECT_EQ(latched.Wait(latched.Submit()), D4R_OK);
  d4r_daemon_info info = {.size = sizeof info};
  ASSERT_EQ(d4r_client_daemon_info(client.get(), &info), D4R_OK);
  EXPECT_TRUE(info.is_gpu);
  EXPECT_STREQ(info.pci_address, "0000:03:00.0");
}

TEST(RecoveryTest, ADaemonOfAnotherVersionServesOrNamesTheSideToUpdate) {
  DaemonProcess daemon;
  daemon.Start({"--oldest_protocol=98", "--protocol=99"});
  const TestClient client(daemon);
  EXPECT_EQ(d4r_client_connect(client.get()), D4R_ERROR_VERSION);
  Scene scene(client);
  ExpectScaled(scene, scene.Run(), D4R_ERROR_VERSION);
  EXPECT_THAT(client.error(),
              testing::ContainsRegex("libd4r .* protocol 1.* d4rd .* 98 to 99; update libd4r"));
  daemon.Kill();
  daemon.Start({"--protocol=99"});
  ExpectFreshStart(scene);
}

TEST(RecoveryTest, ADeathIsNoticedBeforeTheSocketCloses) {
  DaemonProcess daemon;
  daemon.Start();
  const TestClient waiting(daemon);
  const TestClient on_words(daemon);
  Scene latched(waiting, "latched");
  Scene ordered(on_words);
  const uint32_t number = latched.Submit();
  const uint32_t ordered_number = ordered.Submit(kByWords);
  ASSERT_TRUE(latched.AwaitAtLatch());
  const std::jthread killer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    daemon.Signal(SIGUSR1);
    EXPECT_EQ(daemon.Wait(), 128 + SIGKILL);
  });
  ExpectScaled(latched, latched.Wait(number), D4R_ERROR_NO_DAEMON);
  EXPECT_EQ(d4r_client_watchdog(on_words.get()), 1);
  EXPECT_EQ(ordered.done(), ordered_number);
}

TEST(RecoveryTest, AHaltedDaemonCostsOneTimeoutNotOneAFrame) {
  DaemonProcess daemon;
  daemon.Start();
  const TestClient client(daemon, {.frame_timeout_ms = kShortTimeoutMs});
  Scene scene(client);
  ASSERT_TRUE(scene.RunUntilNeural());
  daemon.Halt();
  ExpectScaled(scene, scene.Run(), D4R_ERROR_TIMEOUT);
  EXPECT_THAT(client.error(), HasSubstr("within 200 ms"));
  for (int i = 0; i < 20; ++i) ExpectScaled(scene, scene.Poll(scene.Submit()), D4R_ERROR_TIMEOUT);

  // The frame that was given up must not run now and spoil the fallback.
  daemon.Signal(SIGCONT);
  ASSERT_TRUE(
      Eventually([&] { return daemon.Metric(R"(d4r_failed_frames_total{reason="cancelled"})") >= 1; }));
  EXPECT_EQ(scene.images->output[17][31], scene.images->color[8][15]);
  ExpectFreshStart(scene);
  EXPECT_GE(daemon.Metric("d4r_fallback_frames_total"), 21);
  EXPECT_GE(daemon.Metric(R"(d4r_game_fallback_frames_total{game="libd4r_test",reason="late"})"), 21);
  EXPECT_GE(daemon.Metric(R"(d4r_game_failed_frames_total{game="libd4r_test",reason="cancelled"})"), 1);
}

TEST(RecoveryTest, ControlCallsHaveADeadlineToo) {
  DaemonProcess daemon;
  daemon.Start();
  daemon.Halt();
  const TestClient client(daemon, {.control_timeout_ms = kShortTimeoutMs});
  EXPECT_EQ(d4r_client_connect(client.get()), D4R_ERROR_TIMEOUT);
  EXPECT_THAT(client.error(), HasSubstr("does not answer"));
  Scene scene(client);
  scene.Run();
  EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
  daemon.Signal(SIGCONT);
  ExpectFreshStart(scene);
}

TEST(RecoveryTest, AFrameThatIsNeverAnsweredEndsInANewSession) {
  DaemonProcess daemon;
  daemon.Start();
  const TestClient client(daemon,
                          {.frame_timeout_ms = kShortTimeoutMs, .control_timeout_ms = kShortTimeoutMs});
  Scene scene(client);
  ASSERT_TRUE(scene.RunUntilNeural());
  daemon.Halt();
  EXPECT_TRUE(Eventually([&] {
    scene.Run();
    return client.error() == "d4rd has stopped answering frames";
  }));
  daemon.Signal(SIGCONT);
  ExpectFreshStart(scene);
  EXPECT_EQ(daemon.Metric("d4r_views"), 1);
}

TEST(RecoveryTest, FramesAndReleasesDoNotWaitForAReconnect) {
  DaemonProcess daemon;
  const TestClient client(daemon);
  Scene scene(client);
  const Scene released(client);
  daemon.Start();
  daemon.Halt();
  ASSERT_TRUE(Eventually([&] {
    ExpectScaled(scene, scene.Run(), D4R_ERROR_NO_DAEMON);
    return client.error().starts_with("still connecting");
  }));
  EXPECT_EQ(d4r_view_release(client.get(), released.view), D4R_OK);
  EXPECT_EQ(d4r_buffer_release(client.get(), released.buffer), D4R_OK);
  daemon.Signal(SIGCONT);
  ExpectFreshStart(scene);
  EXPECT_EQ(CountSharedMappings(daemon.pid()), 2);
}

TEST(RecoveryTest, AViewThatTheNextDaemonRefusesSaysWhyAndIsOfferedAgain) {
  DaemonProcess daemon;
  const TestClient client(daemon);
  Scene first(client);
  Scene second(client);
  daemon.Start({"--views=1"});
  ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
  EXPECT_EQ(first.Run(), D4R_OK);
  ExpectScaled(second, second.Run(), D4R_ERROR_LIMIT);
  EXPECT_THAT(client.error(), HasSubstr("may have 1 views"));
  ASSERT_EQ(d4r_view_release(client.get(), first.view), D4R_OK);
  ExpectFreshStart(second);
}

TEST(RecoveryTest, TheWatchdogReleasesTheWaitsOfAKilledDaemon) {
  DaemonProcess daemon;
  daemon.Start();
  const TestClient client(daemon);
  Scene scene(client);
  scene.Submit(kByWords);
  const uint32_t number = scene.Submit(kByWords);
  EXPECT_EQ(d4r_client_watchdog(client.get()), 0);
  daemon.Kill();
  EXPECT_EQ(scene.done(), 0);
  EXPECT_EQ(d4r_client_watchdog(client.get()), 2);
  EXPECT_EQ(scene.done(), number);
  EXPECT_EQ(scene.written(), 0);
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_NO_DAEMON);
  EXPECT_EQ(scene.result.picture, D4R_PICTURE_NONE);

  // With no daemon there is nothing to wait for.
  const uint32_t next = scene.Submit(kByWords);
  EXPECT_EQ(scene.done(), next);
}

TEST(RecoveryTest, TheWatchdogReleasesAWaitAtItsDeadlineAndSaysWhoWasLate) {
  DaemonProcess daemon;
  daemon.Start({"--gpu"});
  const TestClient client(daemon, {.frame_timeout_ms = kShortTimeoutMs});
  const std::jthread watchdog = StartWatchdog(client);
  Scene scene(client);
  uint32_t number = scene.Submit(kByWords);
  ASSERT_TRUE(Eventually([&] { return scene.done() == number; }));
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_NOT_READY);
  ExpectFreshStart(scene);

  daemon.Halt();
  number = scene.Submit(kByWords);
  scene.SetReady(number);
  ASSERT_TRUE(Eventually([&] { return scene.done() == number; }));
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_TIMEOUT);
}

TEST(RecoveryTest, AGameOnWordsAloneRidesOutRestarts) {
  DaemonProcess daemon;
  daemon.Start({"--gpu"});
  const TestClient client(daemon);
  Scene scene(client);
  const std::jthread watchdog = StartWatchdog(client);
  std::atomic<int> neural_frames = 0;
  const std::jthread game([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const uint32_t number = scene.Submit(kByWords);
      scene.images->Draw(static_cast<int>(number));
      scene.SetReady(number);
      ASSERT_TRUE(Eventually([&] { return scene.done() == number; }));
      if (scene.written() != number) continue;
      ASSERT_TRUE(scene.images->ShowsInputs());
      ++neural_frames;
    }
  });
  for (const int signal : {SIGKILL, SIGTERM, SIGKILL, SIGINT}) {
    daemon.Signal(signal);
    EXPECT_EQ(daemon.Wait(), signal == SIGKILL ? 128 + SIGKILL : 0);
    daemon.Start({"--gpu"});
    const int before = neural_frames;
    EXPECT_TRUE(Eventually([&] { return neural_frames > before + 5; }));
  }
}

}  // namespace
}  // namespace d4r
