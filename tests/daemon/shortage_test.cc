// The daemon's surroundings fail it: its log, its limits, its folder, and callers that say nothing.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "daemon/loop/unique_fd.h"
#include "proto/sockets.h"
#include "tests/support/daemon_client.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class ShortageTest : public testing::Test {
 protected:
  void StartWithGame(std::vector<std::string> flags = {}) {
    flags.emplace_back("--control_linger_ms=1");
    daemon_.Start(flags);
    game_.emplace(client_);
    ExpectGameUndisturbed();
    AwaitRest();
  }

  // Until gRPC has gone, which alone has threads with these names.
  void AwaitRest() const {
    EXPECT_TRUE(Eventually([&] {
      std::error_code gone;
      for (const auto& task : fs::directory_iterator(Proc() / "task", gone)) {
        if (std::string name; std::ifstream(task.path() / "comm") >> name && name.starts_with("grpc"))
          return false;
      }
      return true;
    }));
  }

  void ExpectGameUndisturbed() {
    ASSERT_EQ(game_->Run(), D4R_OK) << client_.error();
    EXPECT_EQ(game_->images->frames_in_history(), ++frames_);
  }

  bool ServesANewGame() const {
    const TestClient client(daemon_);
    const d4r_view_desc desc = SceneImages::ViewDesc();
    d4r_view view = 0;
    d4r_view_info info = {sizeof info};
    return d4r_view_create(client.get(), &desc, &view) == D4R_OK &&
           d4r_view_get_info(client.get(), view, &info) == D4R_OK;
  }

  void Limit(__rlimit_resource resource, rlim_t most) const {
    rlimit limit = {};
    ASSERT_EQ(prlimit(daemon_.pid(), resource, nullptr, &limit), 0);
    limit.rlim_cur = std::min(most, limit.rlim_max);
    ASSERT_EQ(prlimit(daemon_.pid(), resource, &limit, nullptr), 0);
  }

  void LeaveDescriptors(int spare) const {
    int limit = 0;
    while (fs::is_symlink(Proc() / "fd" / std::to_string(limit)) || spare-- > 0) ++limit;
    Limit(RLIMIT_NOFILE, limit);
  }

  fs::path Proc() const { return fs::path("/proc") / std::to_string(daemon_.pid()); }
  fs::path folder() const { return daemon_.socket_dir(); }

  DaemonProcess daemon_;
  TestClient client_{daemon_};
  std::optional<Scene> game_;
  int frames_ = 0;
};

TEST_F(ShortageTest, ALogThatNobodyReadsLosesLinesAndSaysHowMany) {
  const fs::path fifo = daemon_.temp_dir() / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), S_IRWXU), 0);
  const UniqueFd reader(open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write(reader.get(), std::string(4096, '.').data(), 4096) > 0) {
  }
  daemon_.StartCommand({"sh", "-c", R"(echo listening in; exec "$0" 2>"$1")", FAKE_DAEMON_PATH, fifo});
  ASSERT_TRUE(Eventually([&] { return ServesANewGame(); }));
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(ServesANewGame());

  // The last client's leaving may be logged as soon as there is room.
  std::string text;
  const auto drain = [&] {
    for (char letter = 0; read(reader.get(), &letter, 1) == 1;) text += letter;
  };
  drain();
  daemon_.Signal(SIGTERM);
  EXPECT_EQ(daemon_.Wait(), 0);
  drain();
  text.erase(0, text.find_first_not_of('.'));
  EXPECT_THAT(text, testing::ContainsRegex("^d4rd: 2[0-9] lines left out\nd4rd: "));
}

TEST_F(ShortageTest, AnyNumberOfDescriptorsCostsOnlyTheCall) {
  StartWithGame();
  bool served = false;
  for (int spare = 0; !served && !HasFailure(); ++spare) {
    ASSERT_LT(spare, 40);
    LeaveDescriptors(spare);
    served = ServesANewGame();
    ExpectGameUndisturbed();
    AwaitRest();
  }
  EXPECT_THAT(daemon_.log(), HasSubstr("short of descriptors"));
}

TEST_F(ShortageTest, AnyAddressSpaceCostsOnlyTheCall) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizer's allocator has its address space beforehand";
#endif
  StartWithGame();
  bool served = false;
  for (size_t spare_mib = 0; !served && !HasFailure(); spare_mib += 4) {
    ASSERT_LT(spare_mib, 4096);
    size_t pages = 0;
    std::ifstream(Proc() / "statm") >> pages;
    Limit(RLIMIT_AS, pages * getpagesize() + (spare_mib << 20));
    served = ServesANewGame();
    ExpectGameUndisturbed();
    AwaitRest();
  }
  EXPECT_THAT(daemon_.log(), HasSubstr("short of memory"));
}

TEST_F(ShortageTest, AGameWhoseCallIsTurnedAwayKeepsItsViewsAndGetsTheNewOneLater) {
  StartWithGame();
  LeaveDescriptors(2);
  Scene added(client_);
  EXPECT_EQ(added.Run(), D4R_ERROR_NO_DAEMON);
  EXPECT_EQ(added.result.picture, D4R_PICTURE_SCALED);
  ExpectGameUndisturbed();
  Limit(RLIMIT_NOFILE, RLIM_INFINITY);
  EXPECT_TRUE(added.RunUntilNeural());
  ExpectGameUndisturbed();
}

TEST_F(ShortageTest, ALogAtTheFileSizeLimitEndsNothing) {
  StartWithGame();
  Limit(RLIMIT_FSIZE, 1);
  EXPECT_TRUE(ServesANewGame());
  ExpectGameUndisturbed();
}

TEST_F(ShortageTest, RemovedSocketsAreMadeAgain) {
  StartWithGame();
  const std::function<void()> removals[] = {[&] { fs::remove_all(folder()); },
                                            [&] { fs::remove(folder() / D4R_FRAMES_SOCKET); },
                                            [&] { fs::rename(folder(), daemon_.temp_dir() / "moved"); }};
  for (const auto& remove : removals) {
    remove();
    EXPECT_TRUE(Eventually([&] { return ServesANewGame(); }));
    EXPECT_TRUE(fs::is_socket(folder() / D4R_TRUSTED_SOCKET));
    ExpectGameUndisturbed();
  }
  EXPECT_THAT(daemon_.RunBeside({FAKE_DAEMON_PATH}).output, HasSubstr("another d4rd is already running"));
}

TEST_F(ShortageTest, ADaemonWhoseFolderAnotherHasTakenLeavesItAlone) {
  StartWithGame();
  daemon_.Halt();
  for (const auto& entry : fs::directory_iterator(folder())) fs::remove(entry);
  DaemonProcess successor;
  successor.StartCommand({"D4R_SOCKET_DIR=" + daemon_.socket_dir(), FAKE_DAEMON_PATH});
  daemon_.Signal(SIGCONT);
  EXPECT_EQ(daemon_.Wait(), 1);
  EXPECT_THAT(daemon_.log(), HasSubstr("the sockets were removed, and another d4rd is already running"));
  EXPECT_TRUE(game_->RunUntilNeural());
  EXPECT_TRUE(fs::is_socket(folder() / D4R_TRUSTED_SOCKET));
}

TEST_F(ShortageTest, ConnectionsThatSayNothingGiveWayToGames) {
  StartWithGame({"--clients=3"});
  std::vector<UniqueFd> silent(5);
  for (UniqueFd& fd : silent) fd = UniqueFd(d4r_socket_connect(folder().c_str(), D4R_FRAMES_SOCKET));
  EXPECT_TRUE(ServesANewGame());
  ExpectGameUndisturbed();
}

}  // namespace
}  // namespace d4r
