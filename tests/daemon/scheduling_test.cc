// Ordering by words, and clients that stall or die beside healthy ones.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <optional>
#include <thread>

#include "tests/support/daemon_client.h"
#include "tests/support/fake_gpu.h"

namespace d4r {
namespace {

using testing::HasSubstr;

constexpr uint32_t kByWords = D4R_FRAME_ORDER_BY_WORDS;

class SchedulingTest : public testing::Test {
 protected:
  bool parked() const { return daemon_.log().find(kFakeGpuWaitLine) != std::string::npos; }
  bool AwaitParked() const {
    return Eventually([this] { return parked(); });
  }

  static void ExpectHealthy(Scene& scene, int frames) {
    for (int i = 0; i < frames; ++i) {
      ASSERT_EQ(scene.Run(), D4R_OK);
      ASSERT_TRUE(scene.images->ShowsInputs());
    }
  }

  // Draws only after the submit, as a GPU does, and reads the result on the words alone.
  static void ExpectOrderedFrame(Scene& scene) {
    const uint32_t number = scene.Submit(kByWords);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    EXPECT_EQ(scene.done(), number - 1);
    scene.images->Draw(static_cast<int>(number));
    scene.SetReady(number);
    ASSERT_TRUE(Eventually([&] { return scene.done() == number; }));
    EXPECT_EQ(scene.written(), number);
    EXPECT_TRUE(scene.images->ShowsInputs());
    EXPECT_EQ(scene.Wait(number), D4R_OK);
  }

  DaemonProcess daemon_;
  TestClient client_{daemon_};
};

TEST_F(SchedulingTest, ALoneClientsFrameWaitsOnTheDevice) {
  daemon_.Start({"--gpu"});
  Scene scene(client_);
  const uint32_t number = scene.Submit(kByWords);
  ASSERT_TRUE(AwaitParked());
  scene.SetReady(number);
  EXPECT_EQ(scene.Wait(number), D4R_OK);
  for (int i = 0; i < 10; ++i) ExpectOrderedFrame(scene);
}

TEST_F(SchedulingTest, WithSeveralClientsNoFrameWaitsOnTheDevice) {
  daemon_.Start({"--gpu"});
  const TestClient other_client(daemon_);
  Scene other(other_client);
  Scene scene(client_);
  for (int i = 0; i < 10; ++i) ExpectOrderedFrame(scene);

  const uint32_t number = scene.Submit(kByWords);
  ExpectHealthy(other, 20);
  EXPECT_EQ(scene.Poll(number), D4R_PENDING);
  EXPECT_FALSE(parked());
}

TEST_F(SchedulingTest, AParkedFrameHoldsUpNeitherANewClientNorItsOwnOtherView) {
  daemon_.Start({"--gpu"});
  Scene first(client_);
  Scene second(client_);
  const uint32_t number = first.Submit(kByWords);
  ASSERT_TRUE(AwaitParked());
  ExpectOrderedFrame(second);
  {
    // Its leaving also shows that nothing is freed during the wait: the fake GPU would abort.
    const TestClient other_client(daemon_);
    Scene other(other_client);
    ExpectHealthy(other, 5);
  }
  ASSERT_TRUE(Eventually([&] { return daemon_.Metric("d4r_clients") == 1; }));
  EXPECT_EQ(CountSharedMappings(daemon_.pid()), 6);
  first.SetReady(number);
  EXPECT_EQ(first.Wait(number), D4R_OK);
  EXPECT_TRUE(Eventually([&] { return CountSharedMappings(daemon_.pid()) == 4; }));
}

TEST_F(SchedulingTest, OnHipAFrameThatWaitsHoldsUpNoViewThatComesLater) {
  const auto build = std::filesystem::path(FAKE_DAEMON_PATH).parent_path().parent_path();
  if (!std::filesystem::exists(build / "kernels/gfx1201")) GTEST_SKIP() << "built without gfx1201";
  daemon_.StartCommand(
      {"D4R_HIP_LIBRARY=" + (build / "lib/fake_hip.so").string(), FAKE_DAEMON_PATH, "--backend=hip"});
  Scene waiting(client_);
  const uint32_t number = waiting.Submit(kByWords);
  const TestClient other_client(daemon_);
  for (int i = 0; i < 8 && !HasFailure(); ++i) {  // more than a user would have hardware queues
    Scene later(i < 4 ? client_ : other_client);
    ExpectHealthy(later, 1);
  }
  EXPECT_EQ(waiting.Poll(number), D4R_PENDING);
  waiting.SetReady(number);
  EXPECT_EQ(waiting.Wait(number), D4R_OK);
  ExpectOrderedFrame(waiting);
}

TEST_F(SchedulingTest, InputsThatNeverComeFailTheFrameAndVoidTheHistory) {
  daemon_.Start({"--gpu", "--ready_timeout_ms=50"});
  Scene scene(client_);
  const TestClient other_client(daemon_);
  std::optional<Scene> other;
  for (const bool alone : {true, false}) {
    if (!alone) other.emplace(other_client);
    ExpectHealthy(scene, 2);
    const uint32_t number = scene.Submit(kByWords);
    ASSERT_TRUE(Eventually([&] { return scene.done() == number; }));
    EXPECT_EQ(scene.Wait(number), D4R_ERROR_NOT_READY);
    EXPECT_THAT(client_.error(), HasSubstr("`ready` word did not come within 50 ms"));
    EXPECT_EQ(scene.result.picture, D4R_PICTURE_NONE);
    EXPECT_NE(scene.written(), number);
    ExpectHealthy(scene, 1);
    EXPECT_EQ(scene.images->frames_in_history(), 1);
  }
  EXPECT_EQ(daemon_.Metric(R"(d4r_failed_frames_total{reason="not_ready"})"), 2);
}

TEST_F(SchedulingTest, AParkedFrameEndsInTimeEvenIfTheDriverHoldsUpTheLoop) {
  daemon_.Start({"--gpu", "--stalls", "--ready_timeout_ms=1000"});
  Scene scene(client_);
  const uint32_t number = scene.Submit(kByWords);
  ASSERT_TRUE(AwaitParked());
  EXPECT_EQ(daemon_.Metric("d4r_clients"), 1);  // asks the driver for its memory
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_NOT_READY);
  EXPECT_NE(scene.written(), number);
  ExpectHealthy(scene, 2);
}

TEST_F(SchedulingTest, ARefusedFrameReleasesDoneInItsTurn) {
  daemon_.Start({"--gpu"});
  Scene scene(client_);
  const uint32_t good = scene.Submit(kByWords);
  scene.frame.jitter[0] = 5;
  const uint32_t bad = scene.Submit(kByWords);
  EXPECT_EQ(daemon_.Metric("d4r_views"), 1);  // by now the daemon has seen both
  EXPECT_EQ(scene.done(), 0);
  scene.SetReady(good);
  ASSERT_TRUE(Eventually([&] { return scene.done() == bad; }));
  EXPECT_EQ(scene.written(), good);
  EXPECT_EQ(scene.Wait(good), D4R_OK);
  EXPECT_EQ(scene.Wait(bad), D4R_ERROR_INVALID_ARGUMENT);
}

TEST_F(SchedulingTest, AFailedLaunchReleasesTheWaitBeforeIt) {
  daemon_.Start({"--gpu"});
  Scene scene(client_, "broken");
  const uint32_t number = scene.Submit(kByWords);
  ASSERT_TRUE(Eventually([&] { return scene.done() == number; }));
  EXPECT_EQ(scene.written(), 0);
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_INTERNAL);
}

TEST_F(SchedulingTest, AClientWithManySlowViewsCannotHoldTheDevice) {
  daemon_.Start();
  std::vector<Scene> slow;
  slow.reserve(4);
  for (int i = 0; i < 4; ++i) slow.emplace_back(client_, "latched").Submit();
  ASSERT_TRUE(slow[0].AwaitAtLatch());
  const TestClient other_client(daemon_);
  Scene other(other_client);
  ExpectHealthy(other, 20);
  for (const Scene& scene : slow) scene.OpenLatch();
  for (Scene& scene : slow) EXPECT_EQ(scene.Wait(1), D4R_OK);
}

TEST_F(SchedulingTest, EightClientsAtOnceEachGetTheirOwnFrames) {
  daemon_.Start({"--gpu"});
  std::vector<std::jthread> games;
  games.reserve(8);
  for (int i = 0; i < 8; ++i) {
    games.emplace_back([this, i] {
      const TestClient client(daemon_);
      Scene scene(client);
      ExpectHealthy(scene, 100 + i);
      ExpectOrderedFrame(scene);
      EXPECT_EQ(scene.images->frames_in_history(), 101 + i);
    });
  }
}

TEST_F(SchedulingTest, ABufferReleasedMidFrameLastsUntilTheFrameEnds) {
  daemon_.Start({"--gpu"});
  Scene scene(client_);
  const uint32_t number = scene.Submit(kByWords);
  ASSERT_EQ(d4r_buffer_release(client_.get(), scene.buffer), D4R_OK);
  ASSERT_TRUE(Eventually([&] { return daemon_.Metric("d4r_buffers") == 0; }));
  EXPECT_EQ(CountSharedMappings(daemon_.pid()), 2);
  scene.SetReady(number);
  EXPECT_EQ(scene.Wait(number), D4R_OK);
  EXPECT_TRUE(Eventually([&] { return CountSharedMappings(daemon_.pid()) == 1; }));
}

TEST_F(SchedulingTest, AClientKilledMidFrameIsFreedThoughItsChildHoldsTheSocket) {
  daemon_.Start({"--gpu"});
  int test_alive[2];
  ASSERT_EQ(pipe(test_alive), 0);
  const pid_t game = fork();
  ASSERT_GE(game, 0);
  if (game == 0) {
    close(test_alive[1]);
    const TestClient client(daemon_);
    Scene scene(client);
    const bool is_helper = fork() == 0;
    if (!is_helper) scene.Submit(kByWords);
    char ignored = 0;
    _exit(static_cast<int>(read(test_alive[0], &ignored, 1)));
  }
  EXPECT_TRUE(AwaitParked());
  Scene healthy(client_);
  ExpectHealthy(healthy, 10);
  kill(game, SIGKILL);
  waitpid(game, nullptr, 0);
  ExpectHealthy(healthy, 10);
  EXPECT_EQ(healthy.images->frames_in_history(), 20);
  EXPECT_TRUE(Eventually([&] { return CountSharedMappings(daemon_.pid()) == 2; }));
  EXPECT_EQ(daemon_.Metric("d4r_clients"), 1);
  close(test_alive[0]);
  close(test_alive[1]);
}

}  // namespace
}  // namespace d4r
