// The daemon as a process: its start, its sockets, its quotas, its rest and its end.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "daemon/loop/unique_fd.h"
#include "proto/protocol.h"
#include "proto/sockets.h"
#include "tests/support/daemon_client.h"
#include "tests/support/patience.h"

namespace d4r {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// Of all the process's threads.
int64_t CountWakeUps(pid_t pid) {
  int64_t count = 0;
  for (const auto& task : fs::directory_iterator(fs::path("/proc") / std::to_string(pid) / "task")) {
    std::ifstream status(task.path() / "status");
    for (std::string word; status >> word;) {
      if (int64_t switches = 0; word == "voluntary_ctxt_switches:" && status >> switches) count += switches;
    }
  }
  return count;
}

bool FallsAsleep(pid_t pid) {
  return Eventually([&] {
    const int64_t before = CountWakeUps(pid);
    std::this_thread::sleep_for(std::chrono::milliseconds(1200));
    return CountWakeUps(pid) == before;
  });
}

// Of one thread. The daemon's loop runs on its first.
std::chrono::nanoseconds BusyTime(pid_t thread) {
  int64_t nanoseconds = 0;
  std::ifstream(fs::path("/proc") / std::to_string(thread) / "schedstat") >> nanoseconds;
  return std::chrono::nanoseconds(nanoseconds);
}

UniqueFd ConnectToLoopback(int port) {
  UniqueFd fd(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  return fd;
}

std::string ScrapeLoopback(int port) {
  const UniqueFd fd = ConnectToLoopback(port);
  const timeval patience = {.tv_sec = 10 * kPatience};  // Prometheus's own
  setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
  EXPECT_GT(send(fd.get(), request.data(), request.size(), MSG_NOSIGNAL), 0);
  std::string reply(1 << 16, 0);
  reply.resize(std::max<ssize_t>(recv(fd.get(), reply.data(), reply.size(), MSG_WAITALL), 0));
  return reply;
}

class LifecycleTest : public testing::Test {
 protected:
  void ExpectFailure(const std::vector<std::string>& command, const std::string& cause) {
    const ProgramRun run = daemon_.RunBeside(command);
    EXPECT_EQ(run.exit_code, 1) << run.output;
    EXPECT_THAT(run.output, HasSubstr(cause));
  }

  fs::path frames_socket() const { return fs::path(daemon_.socket_dir()) / D4R_FRAMES_SOCKET; }

  DaemonProcess daemon_;
  TestClient client_{daemon_};
};

TEST_F(LifecycleTest, HelpAndVersion) {
  const ProgramRun help = daemon_.RunBeside({D4RD_PATH, "--help"});
  EXPECT_EQ(help.exit_code, 0);
  EXPECT_THAT(help.output, HasSubstr("--metrics HOST:PORT"));
  EXPECT_EQ(daemon_.RunBeside({D4RD_PATH, "--version"}).output, std::string("d4rd ") + d4r_version() + "\n");
}

TEST_F(LifecycleTest, BadArgumentsAndWeightsAreNamed) {
  ExpectFailure({D4RD_PATH, "--bogus"}, "bogus");
  ExpectFailure({D4RD_PATH, "stray"}, "unexpected argument \"stray\"");
  ExpectFailure({D4RD_PATH, "--threads", "-1"}, "--threads -1");
  ExpectFailure({D4RD_PATH, "--backend", "abacus"}, "abacus");
  const fs::path weights = daemon_.temp_dir() / "weights" / "q.safetensors";
  ExpectFailure({D4RD_PATH, "--backend=cpu", "--data-dir", daemon_.temp_dir()}, weights);
  fs::create_directory(weights.parent_path());
  std::ofstream(weights) << "cut";
  ExpectFailure({D4RD_PATH, "--backend=cpu", "--data-dir=" + daemon_.temp_dir().string()}, weights);
  for (const char* address : {"9464", ":9464", "127.0.0.1:http", "127.0.0.1:70000"}) {
    ExpectFailure({FAKE_DAEMON_PATH, "--metrics", address}, "is not HOST:PORT");
  }
}

TEST_F(LifecycleTest, ASecondDaemonLeavesTheFirstAlone) {
  daemon_.Start();
  ExpectFailure({D4RD_PATH}, "another d4rd is already running in " + daemon_.socket_dir());
  EXPECT_EQ(Scene(client_).Run(), D4R_OK);
}

TEST_F(LifecycleTest, StaleSocketsAreNoObstacle) {
  daemon_.Start();
  daemon_.Kill();
  ASSERT_TRUE(fs::exists(frames_socket()));
  daemon_.Start();
  EXPECT_EQ(Scene(client_).Run(), D4R_OK);
}

TEST_F(LifecycleTest, ASocketPathMayBeLongerThanAnAddress) {
  DaemonProcess daemon(std::string(200, 'x') + "/sockets");
  daemon.Start();
  const TestClient client(daemon);
  EXPECT_EQ(Scene(client).Run(), D4R_OK);
}

TEST_F(LifecycleTest, OnlyTheOwnerMayOpenTheSockets) {
  daemon_.Start();
  const fs::path dir = daemon_.socket_dir();
  for (const fs::path& path :
       {dir, dir / D4R_FRAMES_SOCKET, dir / D4R_CONTROL_SOCKET, dir / D4R_TRUSTED_SOCKET}) {
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
  }
}

TEST_F(LifecycleTest, ASocketFolderThatOthersMayWriteIsRefused) {
  fs::create_directory(daemon_.socket_dir());
  for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(daemon_.socket_dir(), fs::perms::owner_all | others);
    ExpectFailure({FAKE_DAEMON_PATH}, "chmod go-w");
    EXPECT_TRUE(fs::is_empty(daemon_.socket_dir()));
  }
}

TEST_F(LifecycleTest, TheTrustedSocketIsOutsideTheFolderAndEndsWithTheDaemon) {
  daemon_.Start();
  const fs::path socket = fs::canonical(fs::path(daemon_.socket_dir()) / D4R_TRUSTED_SOCKET);
  EXPECT_TRUE(fs::is_socket(socket));
  EXPECT_TRUE(fs::equivalent(socket.parent_path(), daemon_.temp_dir()));
  daemon_.Signal(SIGTERM);
  ASSERT_EQ(daemon_.Wait(), 0);
  EXPECT_FALSE(fs::exists(socket));

  fs::create_directory(socket);  // so that it cannot be made there, even by root
  daemon_.Start();
  const fs::path elsewhere = fs::read_symlink(fs::path(daemon_.socket_dir()) / D4R_TRUSTED_SOCKET);
  EXPECT_EQ(elsewhere, "/tmp" / socket.filename());
  EXPECT_TRUE(fs::is_socket(elsewhere));
}

TEST_F(LifecycleTest, BothEndsRefuseAnotherUserWhateverThePermissions) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  daemon_.Start();
  for (const fs::path& path : {daemon_.temp_dir(), frames_socket().parent_path(), frames_socket()}) {
    fs::permissions(path, fs::perms::all);
  }
  const pid_t stranger = fork();
  if (stranger == 0) {
    const TestClient client(daemon_);
    const bool refused = setuid(65534) == 0 && d4r_client_connect(client.get()) == D4R_ERROR_NO_DAEMON;
    _exit(refused && client.error().find("another user") != std::string::npos ? 0 : 1);
  }
  int status = -1;
  waitpid(stranger, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(Eventually([&] { return daemon_.Metric(R"(d4r_errors_total{kind="connection"})") == 1; }));
}

TEST_F(LifecycleTest, SigtermFinishesTheRunningFrameAndReleasesEveryWait) {
  daemon_.Start();
  Scene waiting(client_);
  Scene running(client_, "latched");
  const uint32_t waiting_frame = waiting.Submit(D4R_FRAME_ORDER_BY_WORDS);
  const uint32_t running_frame = running.Submit();
  const uint32_t queued_frame = running.Submit();
  ASSERT_TRUE(running.AwaitAtLatch());
  daemon_.Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return waiting.done() == waiting_frame; }));
  running.OpenLatch();
  EXPECT_EQ(daemon_.Wait(), 0);

  EXPECT_EQ(running.Wait(running_frame), D4R_OK);
  EXPECT_EQ(running.Wait(queued_frame), D4R_ERROR_NO_DAEMON);
  EXPECT_EQ(running.result.picture, D4R_PICTURE_SCALED);
  EXPECT_FALSE(fs::exists(frames_socket()));
  EXPECT_TRUE(fs::exists(daemon_.socket_dir()));
}

TEST_F(LifecycleTest, SigtermIsCleanWhileClientsComeAndGo) {
  for (int round = 0; round < 5; ++round) {
    daemon_.Start({"--gpu"});
    const auto churn = [this](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const TestClient client(daemon_);
        Scene(client).Run();
      }
    };
    const std::jthread games[] = {std::jthread(churn), std::jthread(churn)};
    ASSERT_TRUE(Eventually([&] { return daemon_.log().find("client 3 ") != std::string::npos; }));
    daemon_.Signal(SIGTERM);
    EXPECT_EQ(daemon_.Wait(), 0);
  }
}

TEST_F(LifecycleTest, AThousandCyclesLeaveNothingBehind) {
  daemon_.Start({"--gpu"});
  ASSERT_EQ(d4r_client_connect(client_.get()), D4R_OK);
  const size_t daemon_descriptors = CountDescriptors(daemon_.pid());
  const size_t our_descriptors = CountDescriptors(getpid());
  for (int i = 0; i < 1000; ++i) {
    Scene scene(client_);
    ASSERT_EQ(scene.Run(), D4R_OK);
    ASSERT_EQ(d4r_view_release(client_.get(), scene.view), D4R_OK);
    ASSERT_EQ(d4r_buffer_release(client_.get(), scene.buffer), D4R_OK);
  }
  EXPECT_EQ(CountDescriptors(getpid()), our_descriptors);
  EXPECT_EQ(CountSharedMappings(getpid()), 0);
  EXPECT_TRUE(Eventually([&] { return CountSharedMappings(daemon_.pid()) == 0; }));
  EXPECT_TRUE(Eventually([&] { return CountDescriptors(daemon_.pid()) <= daemon_descriptors; }));
  EXPECT_EQ(daemon_.Metric("d4r_device_memory_in_use_bytes"), 0);
  EXPECT_EQ(daemon_.Metric(R"(d4r_memory_bytes{use="views"})"), 0);
}

TEST_F(LifecycleTest, QuotasAreNamedAndAReleaseMakesRoom) {
  daemon_.Start({"--clients=1", "--views=5", "--buffers=2", "--buffer_bytes=1000"});
  d4r_client* client = client_.get();
  const auto expect_limit = [&](d4r_status status, const char* cause) {
    EXPECT_EQ(status, D4R_ERROR_LIMIT);
    EXPECT_THAT(client_.error(), HasSubstr(cause));
  };
  d4r_buffer buffer = 0;
  void* memory = nullptr;
  ASSERT_EQ(d4r_buffer_create(client, 900, &buffer, &memory), D4R_OK);
  expect_limit(d4r_buffer_create(client, 101, &buffer, &memory), "1000 bytes in all its buffers");
  ASSERT_EQ(d4r_buffer_create(client, 10, &buffer, &memory), D4R_OK);
  expect_limit(d4r_buffer_create(client, 10, &buffer, &memory), "may have 2 buffers");

  const d4r_view_desc largest = {sizeof largest, 0, nullptr, D4R_MAX_SIDE, D4R_MAX_SIDE, 4096, 4096};
  const d4r_view_desc small = SceneImages::ViewDesc();
  d4r_view view = 0;
  d4r_view refused = 0;
  for (int i = 0; i < 4; ++i) ASSERT_EQ(d4r_view_create(client, &largest, &view), D4R_OK);
  expect_limit(d4r_view_create(client, &small, &refused), "268435456 output pixels");
  ASSERT_EQ(d4r_view_release(client, view), D4R_OK);
  for (int i = 0; i < 2; ++i) ASSERT_EQ(d4r_view_create(client, &small, &view), D4R_OK);
  expect_limit(d4r_view_create(client, &small, &refused), "may have 5 views");

  const TestClient second(daemon_);
  EXPECT_EQ(d4r_client_connect(second.get()), D4R_ERROR_LIMIT);
  EXPECT_THAT(second.error(), HasSubstr("limit of 1 clients"));
}

TEST_F(LifecycleTest, CallsWorkWhileGrpcStopsAndStarts) {
  daemon_.Start({"--control_linger_ms=1"});
  Scene scene(client_);
  for (int i = 0; i < 100; ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(50 * i));
    Scene added(client_);
    ASSERT_EQ(added.Run(), D4R_OK) << client_.error();
    ASSERT_EQ(d4r_view_release(client_.get(), added.view), D4R_OK);
    ASSERT_EQ(scene.Run(), D4R_OK);
  }
  EXPECT_EQ(scene.images->frames_in_history(), 100);
}

TEST_F(LifecycleTest, AnIdleDaemonDoesNotWake) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "the sanitizer has a thread that wakes";
#endif
  daemon_.Start();
  ASSERT_EQ(Scene(client_).Run(), D4R_OK);
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  EXPECT_TRUE(FallsAsleep(daemon_.pid()));
}

TEST_F(LifecycleTest, TheRealDaemonAndItsThreadsSleepToo) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "the sanitizer has a thread that wakes";
#endif
  daemon_.StartCommand({D4RD_PATH, "--backend=cpu", "--threads=3"});
  ASSERT_EQ(Scene(client_).Run(), D4R_OK);
  EXPECT_TRUE(FallsAsleep(daemon_.pid()));
}

TEST_F(LifecycleTest, WaitingForAFrameSpinsOnNeitherSide) {
  daemon_.Start();
  Scene scene(client_, "latched");
  const uint32_t number = scene.Submit();
  ASSERT_TRUE(scene.AwaitAtLatch());
  const auto busy_before = BusyTime(daemon_.pid()) + BusyTime(gettid());
  constexpr std::chrono::milliseconds kWait(500);
  const std::jthread opener([&] {
    std::this_thread::sleep_for(kWait);
    scene.OpenLatch();
  });
  ASSERT_EQ(scene.Wait(number), D4R_OK);
  EXPECT_LT(BusyTime(daemon_.pid()) + BusyTime(gettid()) - busy_before, kWait / 20);
}

TEST_F(LifecycleTest, MetricsAreServedOverHttpBesideIdleConnections) {
  daemon_.Start({"--metrics=127.0.0.1:0"});
  ASSERT_EQ(Scene(client_).Run(), D4R_OK);
  const std::string log = daemon_.log();
  const std::string host = "127.0.0.1:";
  const int port = std::stoi(log.substr(log.find(host) + host.size()));
  EXPECT_EQ(daemon_.Metric("d4r_clients"), 1);
  std::vector<UniqueFd> idle(40);
  for (UniqueFd& connection : idle) connection = ConnectToLoopback(port);
  const std::string page = ScrapeLoopback(port);
  EXPECT_THAT(page, HasSubstr("d4r_frames_total{engine=\"Nearest\"} 1\n"));
  EXPECT_THAT(page, HasSubstr("backend_reason=\"a test chose it\""));

  const DaemonProcess other;
  const ProgramRun run = other.RunBeside({FAKE_DAEMON_PATH, "--metrics=" + host + std::to_string(port)});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.output, HasSubstr("the port is taken"));
}

}  // namespace
}  // namespace d4r
