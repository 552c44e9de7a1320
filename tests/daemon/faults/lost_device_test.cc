// What the daemon and its games do when the device is lost.
#include "tests/daemon/faults/fixture.h"

namespace d4r {
namespace {

using ::testing::HasSubstr;

struct LostDeviceTest : FaultsTest {
  LostDeviceTest() { Start({"--gpu"}); }

  // As from a shell, whose end does not end the daemon.
  void StartUnwatched(const std::string& variable) {
    daemon.StartCommand({"env", variable, "setpriv", "--pdeathsig=clear", FAKE_DAEMON_PATH, "--gpu",
                         "--faults=" + (daemon.temp_dir() / "faults").string()});
  }

  void ExpectExitAndRestart() {
    EXPECT_EQ(daemon.Wait(), 1);
    EXPECT_THAT(daemon.log(), HasSubstr(std::string("the device is lost: ") + kLostDevice));
    Start({"--gpu"});
  }

  static void ExpectScaled(Scene& scene) {
    EXPECT_EQ(scene.Run(), D4R_ERROR_NO_DAEMON);
    EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
  }

  static void ExpectNeuralWithNewHistory(Scene& scene) {
    ASSERT_TRUE(scene.RunUntilNeural());
    EXPECT_TRUE(scene.images->ShowsInputs());
    EXPECT_EQ(scene.images->frames_in_history(), 1);
  }

  const TestClient client{daemon};
};

TEST_F(LostDeviceTest, GamesRideOutEachRestart) {
  const TestClient other(daemon);
  Scene on_host(client);
  Scene on_gpu(other);
  ASSERT_EQ(on_gpu.MoveToGpuMemory(), D4R_OK);
  for (int loss = 0; loss < 3; ++loss) {
    ASSERT_EQ(on_host.Run(), D4R_OK);
    ASSERT_EQ(on_gpu.Run(), D4R_OK);
    faults->lost = true;
    ExpectScaled(on_host);
    EXPECT_EQ(on_gpu.Run(), D4R_ERROR_NO_DAEMON);
    ExpectExitAndRestart();
    ExpectNeuralWithNewHistory(on_host);
    ExpectNeuralWithNewHistory(on_gpu);
  }
}

TEST_F(LostDeviceTest, ADaemonThatNobodyWatchesRestartsItselfButNotForEver) {
  daemon.Kill();
  StartUnwatched("--unset=NOTIFY_SOCKET");
  Scene scene(client);
  for (int loss = 0; loss < 3; ++loss) {
    ExpectNeuralWithNewHistory(scene);
    faults->lost = true;
    ExpectScaled(scene);
  }
  ExpectNeuralWithNewHistory(scene);
  EXPECT_THAT(daemon.log(), HasSubstr(std::string(kLostDevice) + "; starting afresh"));
  faults->lost = true;
  ExpectScaled(scene);
  EXPECT_EQ(daemon.Wait(), 1);
}

TEST_F(LostDeviceTest, UnderSystemdTheDaemonLeavesTheRestartToIt) {
  daemon.Kill();
  StartUnwatched("NOTIFY_SOCKET=" + (daemon.temp_dir() / "notify").string());
  Scene scene(client);
  ExpectNeuralWithNewHistory(scene);
  faults->lost = true;
  ExpectScaled(scene);
  EXPECT_EQ(daemon.Wait(), 1);
}

TEST_F(LostDeviceTest, AGamesGpuThatWaitsForTheFrameIsReleased) {
  Scene scene(client);
  ASSERT_EQ(scene.MoveToGpuMemory(), D4R_OK);
  const uint32_t number = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
  ASSERT_TRUE(AwaitParked());
  faults->lost = true;
  EXPECT_TRUE(Eventually([&] { return d4r_client_watchdog(client.get()) == 1; }));
  EXPECT_EQ(scene.done(), number);
  EXPECT_NE(scene.written(), number);
  ExpectExitAndRestart();
  ExpectNeuralWithNewHistory(scene);
}

// No frame runs that could find the fault.
TEST_F(LostDeviceTest, ALossBetweenGamesEndsAtTheNextBuffer) {
  faults->lost = true;
  Scene scene(client);
  ExpectScaled(scene);
  ExpectExitAndRestart();
  ExpectNeuralWithNewHistory(scene);
}

TEST_F(LostDeviceTest, ALossBetweenGamesEndsAtTheNextView) {
  faults->lost = true;
  const d4r_view_desc desc = SceneImages::ViewDesc();
  d4r_view view = 0;
  EXPECT_EQ(d4r_view_create(client.get(), &desc, &view), D4R_OK) << client.error();
  ExpectExitAndRestart();
  ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
  d4r_view_info info = {sizeof info};
  EXPECT_EQ(d4r_view_get_info(client.get(), view, &info), D4R_OK);
}

}  // namespace
}  // namespace d4r
