// d4rctl with the user's daemon, and with a private one.
#include <algorithm>
#include <csignal>

#include "tests/e2e/user.h"

namespace d4r::e2e {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

struct CtlDaemonTest : UserTest {
  // Returns once a frame has been written.
  std::unique_ptr<Process> StartLongUpscale() const {
    std::unique_ptr<Process> ctl = StartCtl(Upscale(WriteLongClip(), "long"));
    Await("the first frame", [&] {
      if (!IsRunning(ctl->pid())) throw std::runtime_error(ctl->Wait().err);
      return fs::exists(folder / "long/0000.exr");
    });
    return ctl;
  }

  pid_t PrivateDaemonPid() {
    variables["D4R_SOCKET_DIR"] = fs::directory_iterator(temporary)->path() / "sockets";
    return CtlJson({"status"}).at("pid");
  }
};

TEST_F(CtlDaemonTest, BothDaemonsGiveTheSameBytes) {
  const Path clip = WriteClip(CopySample(3));
  EXPECT_EQ(CtlJson(Upscale(clip, "private")).at("private_daemon"), true);
  EXPECT_TRUE(fs::is_empty(temporary));
  const auto daemon = StartDaemon();
  EXPECT_EQ(CtlJson(Upscale(clip, "running")).at("private_daemon"), false);
  EXPECT_TRUE(clip::Contents(folder / "private/0002.exr") == clip::Contents(folder / "running/0002.exr"));
}

TEST_F(CtlDaemonTest, AStaleSocketIsNoDaemon) {
  StartDaemon().reset();
  ASSERT_FALSE(fs::is_empty(folder / "sockets"));
  EXPECT_EQ(CtlJson(Upscale(WriteClip(CopySample(1)))).at("private_daemon"), true);
}

TEST_F(CtlDaemonTest, ListsEngines) {
  const auto daemon = StartDaemon();
  const Json engine = CtlJson({"engine", "list"}).at("engines").at(0);
  EXPECT_EQ(engine.at("name"), "Q");
  EXPECT_EQ(engine.at("default"), true);
  EXPECT_GT(engine.at("device_bytes"), 0);
  EXPECT_THAT(Ctl({"engine", "list"}).out, HasSubstr("Q (default)"));
}

TEST_F(CtlDaemonTest, MetricsCountFrames) {
  const auto daemon = StartDaemon();
  CtlJson(Upscale(WriteClip(CopySample(3))));
  EXPECT_THAT(Ctl({"metrics"}).out, HasSubstr("# TYPE d4r_frames_total counter"));
  const Json metrics = CtlJson({"metrics"}).at("metrics");
  const Json frames = {{"name", "d4r_frames_total"}, {"labels", {{"engine", "Q"}}}, {"value", 3}};
  EXPECT_EQ(std::count(metrics.begin(), metrics.end(), frames), 1) << metrics;
}

TEST_F(CtlDaemonTest, StatusShowsAClientThatAnothersMistakeDoesNotDisturb) {
  const auto daemon = StartDaemon();
  const auto ctl = StartLongUpscale();
  EXPECT_TRUE(FailsWith(Ctl({"bench", "--render=8x8", "--output=8x8", "--engine=Nonesuch"}), "Nonesuch"));
  const Json status = CtlJson({"status"});
  EXPECT_EQ(status.at("pid"), daemon->pid());
  EXPECT_EQ(status.at("backend"), "cpu");
  const Json& client = status.at("clients").at(0);
  EXPECT_EQ(client.at("pid"), ctl->pid());
  const Json& view = client.at("views").at(0);
  EXPECT_EQ(view.at("output"), Json({256, 144}));
  EXPECT_GT(view.at("frames"), 0);
  EXPECT_EQ(view.at("failed_frames"), 0);
  EXPECT_THAT(Ctl({"status"}).out, AllOf(HasSubstr("d4rctl"), HasSubstr("engine Q, 128x72 -> 256x144")));
}

TEST_F(CtlDaemonTest, AFallbackFrameIsAnError) {
  const auto daemon = StartDaemon();
  const auto ctl = StartLongUpscale();
  daemon->Signal(SIGKILL);
  const Outcome outcome = ctl->Wait();
  const auto written = std::distance(fs::directory_iterator(folder / "long"), {});
  EXPECT_TRUE(FailsWith(outcome, absl::StrCat("frame ", written, " was not upscaled")));
}

TEST_F(CtlDaemonTest, TellsHowAPrivateDaemonEnded) {
  const auto ctl = StartLongUpscale();
  kill(PrivateDaemonPid(), SIGKILL);
  EXPECT_TRUE(FailsWith(ctl->Wait(), "the private daemon was ended by a signal"));
  EXPECT_TRUE(fs::is_empty(temporary));
}

TEST_F(CtlDaemonTest, CleansUpWhenToldToStop) {
  const auto ctl = StartLongUpscale();
  const pid_t daemon = PrivateDaemonPid();
  ctl->Signal(SIGTERM);
  EXPECT_EQ(ctl->Wait().exit_code, -SIGTERM);
  EXPECT_FALSE(IsRunning(daemon));
  EXPECT_TRUE(fs::is_empty(temporary));
}

TEST_F(CtlDaemonTest, APrivateDaemonDiesWithD4rctl) {
  const auto ctl = StartLongUpscale();
  const pid_t daemon = PrivateDaemonPid();
  ASSERT_TRUE(IsRunning(daemon));
  ctl->Signal(SIGKILL);
  EXPECT_NO_THROW(Await("the daemon to end", [&] { return !IsRunning(daemon); }));
}

}  // namespace
}  // namespace d4r::e2e
