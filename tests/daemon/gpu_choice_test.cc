// Following a game to its GPU.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/server/gpu_policy.h"
#include "tests/support/daemon_client.h"
#include "tests/support/daemon_stub.h"
#include "tests/support/patience.h"

namespace d4r {
namespace {

using testing::HasSubstr;

constexpr char kFirst[] = "0000:03:00.0";
constexpr char kSecond[] = "0000:0a:00.0";

TEST(PciAddressTest, HasOneSpelling) {
  for (const char* text : {"0000:0a:00.0", "0A:00.0", "00000000:0A:00.0"})
    EXPECT_EQ(ParsePciAddress(text).value_or(""), kSecond);
  EXPECT_EQ(ParsePciAddress("10002:ff:1f.7").value_or(""), "10002:ff:1f.7");
  for (const char* text :
       {"", "3", "0a:00", "0a:20.0", "0a:00.8", "0a:00.0 ", "123456789:0a:00.0", "../0a:00.0"}) {
    EXPECT_THAT(std::string(ParsePciAddress(text).status().message()), HasSubstr("not a PCI address"))
        << text;
  }
}

TEST(GpuPolicyTest, WaitsAWhileForTheGameThatItHasMovedFor) {
  const Clock::time_point now = Clock::now();
  GpuPolicy policy("");
  policy.Opened(kFirst, now);
  ASSERT_EQ(policy.Admit(kSecond, false, now).action, GpuPolicy::Action::kMove);
  policy.Opened(policy.wanted(), now);
  EXPECT_THAT(policy.Admit(kFirst, false, now).warning, HasSubstr("another client"));
  EXPECT_EQ(policy.Admit(kFirst, false, now + std::chrono::minutes(1)).action, GpuPolicy::Action::kMove);
}

TEST(GpuPolicyTest, ASettingKeepsItInPlace) {
  GpuPolicy policy("--backend cpu");
  policy.Opened("", Clock::now());
  EXPECT_THAT(policy.Admit(kFirst, false, Clock::now()).warning,
              HasSubstr("stays on the CPU: --backend cpu"));
}

TEST(MovingTest, ConnectingWaitsForTheDaemonToComeBack) {
  DaemonProcess daemon;
  daemon.Start({"--gpu", "--move_ms=300"});
  const TestClient client(daemon, {.pci_address = kSecond});
  ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK) << client.error();
  d4r_daemon_info info = {.size = sizeof info};
  ASSERT_EQ(d4r_client_daemon_info(client.get(), &info), D4R_OK);
  EXPECT_STREQ(info.pci_address, kSecond);
}

TEST(MovingTest, ConnectingGivesUpOnOneThatStaysAway) {
  DaemonProcess daemon;
  daemon.Start({"--gpu", "--move_ms=600000"});
  const TestClient client(daemon, {.control_timeout_ms = 1000 * kPatience, .pci_address = kSecond});
  EXPECT_EQ(d4r_client_connect(client.get()), D4R_ERROR_TIMEOUT);
  EXPECT_THAT(client.error(), HasSubstr("moving to GPU 0000:0a:00.0"));
  daemon.Kill();
  EXPECT_EQ(d4r_client_connect(client.get()), D4R_ERROR_NO_DAEMON);
}

TEST(CpuChoiceTest, AClientLearnsWhetherTheCpuWasAskedFor) {
  for (const std::string backend : {"cpu", "auto"}) {
    DaemonProcess daemon;
    daemon.StartCommand({D4RD_PATH, "--backend=" + backend});
    const TestClient client(daemon);
    ASSERT_EQ(d4r_client_connect(client.get()), D4R_OK);
    d4r_daemon_info info = {.size = sizeof info};
    ASSERT_EQ(d4r_client_daemon_info(client.get(), &info), D4R_OK);
    EXPECT_EQ(info.fell_back_to_cpu, backend == "auto" && !info.is_gpu) << backend;
  }
}

class GpuChoiceTest : public testing::Test {
 protected:
  GpuChoiceTest() { daemon_.Start({"--gpu"}); }

  v1::GetStatusReply Status() const {
    v1::GetStatusReply reply;
    EXPECT_TRUE(DaemonStub(daemon_.socket_dir()).Call(&v1::Control::Stub::GetStatus, {}, reply).ok());
    return reply;
  }

  DaemonProcess daemon_;
};

TEST_F(GpuChoiceTest, AnIdleDaemonFollowsEachGameInTurn) {
  for (const char* address : {kSecond, kFirst}) {
    const TestClient client(daemon_, {.pci_address = address});
    Scene scene(client);
    ASSERT_TRUE(scene.RunUntilNeural());
    EXPECT_EQ(Status().device().pci_address(), address);
    EXPECT_EQ(Status().clients(0).gpu_warning(), "");
    EXPECT_EQ(scene.MoveToGpuMemory(), D4R_OK);
  }
}

TEST_F(GpuChoiceTest, ABusyOneStaysAndSaysWhy) {
  const TestClient first(daemon_);
  Scene running(first);
  ASSERT_EQ(running.Run(), D4R_OK);
  const TestClient second(daemon_, {.pci_address = "0A:00.0"});
  Scene elsewhere(second);
  EXPECT_EQ(elsewhere.Run(), D4R_OK);
  EXPECT_EQ(elsewhere.MoveToGpuMemory(), D4R_ERROR_UNSUPPORTED);
  EXPECT_THAT(second.error(), HasSubstr("renders on GPU 0000:0a:00.0, but d4rd stays on 0000:03:00.0"));
  EXPECT_THAT(Status().clients(1).gpu_warning(), HasSubstr("another client"));
  ASSERT_EQ(running.Run(), D4R_OK);
  EXPECT_EQ(running.images->frames_in_history(), 2);
}

TEST_F(GpuChoiceTest, AGpuThatItCannotUseIsTriedOnce) {
  const TestClient client(daemon_, {.pci_address = "0000:77:00.0"});
  Scene scene(client);
  ASSERT_TRUE(scene.RunUntilNeural());
  EXPECT_THAT(Status().clients(0).gpu_warning(), HasSubstr("cannot use it"));
}

TEST_F(GpuChoiceTest, AMalformedAddressIsNamed) {
  const TestClient client(daemon_, {.pci_address = "card\xff"});
  EXPECT_EQ(d4r_client_connect(client.get()), D4R_ERROR_INVALID_ARGUMENT);
  EXPECT_THAT(client.error(), HasSubstr("\"card?\" is not a PCI address"));
}

}  // namespace
}  // namespace d4r
