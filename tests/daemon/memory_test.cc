// Whose memory it is: outputs after a wait, what a client leaves behind, and the budget of all.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <list>
#include <thread>

#include "daemon/view/delivery.h"
#include "daemon/view/shared_device.h"
#include "kernels/backends/host/host_device.h"
#include "kernels/backends/open_device.h"
#include "proto/protocol.h"
#include "tests/support/daemon_client.h"
#include "tests/support/fake_gpu.h"
#include "tests/support/patience.h"

namespace d4r {
namespace {

using testing::HasSubstr;

constexpr uint32_t kTimeoutMs = 50;

std::string BytesOf(const void* memory, size_t bytes) { return {static_cast<const char*>(memory), bytes}; }

// It runs no op.
std::unique_ptr<Device> HostDevice(bool is_gpu) { return MakeHostDevice({.is_gpu = is_gpu}, nullptr); }

class LateFrameTest : public testing::Test {
 protected:
  bool AwaitAnswers(double frames) const {
    return Eventually([&] {
      return daemon_.Metric(R"(d4r_frames_total{engine="Nearest"})") +
                 daemon_.Metric(R"(d4r_frames_total{engine="Latched"})") +
                 daemon_.Metric(R"(d4r_failed_frames_total{reason="cancelled"})") >=
             frames;
    });
  }

  static std::string OutputOf(const Scene& scene) {
    return BytesOf(scene.images->output, sizeof scene.images->output);
  }

  DaemonProcess daemon_;
  TestClient client_{daemon_, {.frame_timeout_ms = kTimeoutMs}};
};

TEST_F(LateFrameTest, OnTheCpuItLeavesTheScaledPictureAlone) {
  daemon_.Start();
  Scene scene(client_, "latched");
  const uint32_t number = scene.Submit();
  ASSERT_TRUE(scene.AwaitAtLatch());
  ASSERT_EQ(scene.Wait(number), D4R_ERROR_TIMEOUT);
  EXPECT_EQ(scene.result.picture, D4R_PICTURE_SCALED);
  const std::string scaled = OutputOf(scene);
  scene.OpenLatch();
  ASSERT_TRUE(AwaitAnswers(1));
  EXPECT_TRUE(OutputOf(scene) == scaled);
  EXPECT_NE(scene.written(), number);
}

TEST_F(LateFrameTest, ADaemonHaltedWhileItWritesTheOutputWritesNoMore) {
  constexpr uint32_t kWidth = 8192;
  constexpr uint32_t kHeight = 128;
  constexpr uint32_t kPitch = kWidth * sizeof(SceneImages::Pixel);
  constexpr size_t kBytes = size_t{kPitch} * kHeight;
  daemon_.Start();
  const d4r_view_desc desc = {sizeof desc, 0, nullptr, kWidth, kHeight, kWidth / 2, kHeight / 2};
  d4r_view view = 0;
  d4r_buffer inputs = 0;
  d4r_buffer outputs = 0;
  void* input = nullptr;
  void* output = nullptr;
  ASSERT_EQ(d4r_view_create(client_.get(), &desc, &view), D4R_OK);
  ASSERT_EQ(d4r_buffer_create(client_.get(), kBytes, &outputs, &output), D4R_OK);
  ASSERT_EQ(d4r_buffer_create(client_.get(), kBytes / 2, &inputs, &input), D4R_OK);
  const d4r_frame frame = {.size = sizeof frame,
                           .render_width = kWidth / 2,
                           .render_height = kHeight / 2,
                           .color = {inputs, 0, kPitch, D4R_FORMAT_RGBA32F},
                           .motion = {inputs, 0, kPitch, D4R_FORMAT_RG32F},
                           .output = {outputs, 0, kPitch, D4R_FORMAT_RGBA32F}};
  uint32_t number = 0;
  ASSERT_EQ(d4r_frame_submit(client_.get(), view, &frame, &number), D4R_OK);
  // The engine's fourth channel counts frames.
  const std::atomic_ref first_written(static_cast<float*>(output)[3]);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20 * kPatience);
  while (first_written == 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  daemon_.Halt();
  ASSERT_EQ(first_written, 1);

  d4r_frame_wait(client_.get(), view, number, nullptr);
  std::memset(output, 7, kBytes);
  daemon_.Signal(SIGCONT);
  ASSERT_TRUE(AwaitAnswers(1));
  EXPECT_EQ(BytesOf(output, kBytes).find_first_not_of(7), std::string::npos);
}

TEST_F(LateFrameTest, OneThatIsOnAGpuIsWaitedFor) {
  daemon_.Start({"--gpu"});
  Scene scene(client_, "latched");
  ASSERT_EQ(scene.MoveToGpuMemory(), D4R_OK);
  const uint32_t number = scene.Submit();
  ASSERT_TRUE(scene.AwaitAtLatch());
  std::this_thread::sleep_for(std::chrono::milliseconds(2 * kTimeoutMs));
  EXPECT_EQ(scene.Poll(number), D4R_PENDING);
  EXPECT_NE(scene.done(), number);
  scene.OpenLatch();
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_TIMEOUT);
  EXPECT_EQ(scene.images->frames_in_history(), 1);
}

TEST_F(LateFrameTest, AGpuThatStandsStillIsNotWaitedForWithoutEnd) {
  daemon_.Start({"--gpu"});
  Scene scene(client_, "latched");
  ASSERT_EQ(scene.MoveToGpuMemory(), D4R_OK);
  scene.SetReady(1);
  const uint32_t number = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
  ASSERT_TRUE(scene.AwaitAtLatch());
  EXPECT_EQ(scene.Wait(number), D4R_ERROR_TIMEOUT);
  EXPECT_EQ(scene.done(), number);
  scene.OpenLatch();
}

TEST_F(LateFrameTest, OneThatWaitsOnAGpuForItsInputsHasRunBeforeTheWaitReturns) {
  for (const bool gpu_memory : {false, true}) {
    daemon_.Start({"--gpu"});
    const TestClient client(daemon_, {.frame_timeout_ms = kTimeoutMs});
    Scene scene(client);
    ASSERT_TRUE(!gpu_memory || scene.MoveToGpuMemory() == D4R_OK);
    const uint32_t number = scene.Submit(D4R_FRAME_ORDER_BY_WORDS);
    ASSERT_TRUE(Eventually([&] { return daemon_.log().find(kFakeGpuWaitLine) != std::string::npos; }));
    ASSERT_EQ(scene.Wait(number), D4R_ERROR_NOT_READY);
    EXPECT_NE(scene.written(), number);
    scene.images->Draw(1);
    const std::string own = OutputOf(scene);
    scene.SetReady(number);
    ASSERT_TRUE(AwaitAnswers(1));
    EXPECT_TRUE(OutputOf(scene) == own);
    daemon_.Kill();
  }
}

TEST(RevocableStreamTest, EnqueuesNoCopyOnceTheFrameIsGivenUp) {
  const auto device = HostDevice(/*is_gpu=*/true);
  const auto stream = *device->CreateStream();
  d4r_ring_words words = {};
  std::string text = "abc";
  RevocableStream revocable(*stream, words, 1);
  const auto copy_first_to = [&](int place) {
    return revocable.CopyRows(AddressOf(&text[place]), 1, AddressOf(text.data()), 1, 1, 1);
  };
  EXPECT_TRUE(Claim(words, 1).ok());
  EXPECT_TRUE(copy_first_to(1).ok());
  words.abandoned = 1;
  EXPECT_TRUE(absl::IsCancelled(copy_first_to(2)));
  EXPECT_TRUE(absl::IsCancelled(Claim(words, 1)));
  ASSERT_TRUE(stream->Synchronize().ok());
  EXPECT_EQ(text, "aac");
}

class SharedDeviceTest : public testing::TestWithParam<std::string> {
 protected:
  static constexpr size_t kBudget = 1 << 20;

  void SetUp() override {
    std::unique_ptr<Device> inner = HostDevice(/*is_gpu=*/GetParam() == "host_gpu");
    if (GetParam() == "vulkan") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
      GTEST_SKIP() << "the sanitizers report what Mesa leaves behind as it unloads";
#endif
      absl::StatusOr<OpenedDevice> opened = OpenDevice({.backend = "vulkan", .target = "halves"});
      if (absl::IsUnavailable(opened.status())) GTEST_SKIP() << opened.status().message();
      ASSERT_TRUE(opened.ok()) << opened.status();
      inner = std::move(opened->device);
    }
    device_ = *ShareDevice(std::move(inner), kBudget);
  }

  std::unique_ptr<Device> device_;
};

TEST_P(SharedDeviceTest, NoAllocationShowsWhatAnEarlierOneHeld) {
  constexpr size_t kLargest = 50'000;
  const std::string secret = "a game's pixels on " + GetParam();
  const auto stream = *device_->CreateStream();
  const auto window = *device_->AllocateHost(kLargest);
  auto* shown = static_cast<char*>(window->host());
  const auto copy = [&](const Buffer& to, const Buffer& from, size_t bytes) {
    return stream->CopyRows(to.address(), bytes, from.address(), bytes, bytes, 1).ok() &&
           stream->Synchronize().ok();
  };
  for (int round = 0; round < 20; ++round) {
    const size_t bytes = round % 2 == 0 ? 300 : kLargest;
    const auto buffer = *device_->Allocate(bytes);
    ASSERT_TRUE(copy(*window, *buffer, bytes));
    EXPECT_EQ(std::string_view(shown, bytes).find(secret), std::string::npos) << round;
    for (size_t i = 0; i < bytes; ++i) shown[i] = secret[i % secret.size()];
    ASSERT_TRUE(copy(*buffer, *window, bytes));
  }
}

TEST_P(SharedDeviceTest, AllocationsAndMappedMemoryShareTheBudget) {
  const size_t copies = device_->info().mirrors_host_memory ? 2 : 1;
  std::vector<std::byte> clients(kBudget / 2 / copies);
  auto mapped = device_->MapHost(clients.data(), clients.size());
  ASSERT_TRUE(mapped.ok()) << mapped.status();
  auto allocated = device_->Allocate(kBudget / 2);
  ASSERT_TRUE(allocated.ok()) << allocated.status();
  for (const absl::Status& refusal :
       {device_->Allocate(1).status(), device_->MapHost(clients.data(), 1).status()}) {
    EXPECT_TRUE(absl::IsResourceExhausted(refusal)) << refusal;
    EXPECT_THAT(std::string(refusal.message()), HasSubstr("1 MiB of memory for all its clients"));
  }
  mapped->reset();
  allocated->reset();
  EXPECT_TRUE(device_->Allocate(kBudget).ok());
}

INSTANTIATE_TEST_SUITE_P(Devices, SharedDeviceTest, testing::Values("host", "host_gpu", "vulkan"),
                         [](const auto& test) { return test.param; });

// With 4 MiB in the fake engines.
d4r_status AddView(const TestClient& client, d4r_view& view) {
  const d4r_view_desc desc = {sizeof desc, 0, nullptr, 1024, 1024, 512, 512};
  return d4r_view_create(client.get(), &desc, &view);
}

TEST(BudgetTest, OneClientLeavesRoomForOthersAndAllShareOneBudget) {
  for (const char* device : {"--nogpu", "--gpu"}) {
    DaemonProcess daemon;
    daemon.Start({device, "--memory_bytes=" + std::to_string(18 << 20)});
    const TestClient greedy(daemon);
    const TestClient other(daemon);
    d4r_view kept = 0;
    d4r_view view = 0;
    d4r_buffer buffer = 0;
    void* memory = nullptr;
    for (int i = 0; i < 3; ++i) ASSERT_EQ(AddView(greedy, kept), D4R_OK);
    EXPECT_EQ(AddView(greedy, view), D4R_ERROR_LIMIT);
    EXPECT_THAT(greedy.error(), HasSubstr("a client may have 13 MiB"));
    EXPECT_EQ(d4r_buffer_create(greedy.get(), 1 << 20, &buffer, &memory), D4R_ERROR_LIMIT);
    EXPECT_THAT(greedy.error(), HasSubstr("a client may have 13 MiB"));

    Scene scene(other);
    ASSERT_EQ(AddView(other, view), D4R_OK) << other.error();
    EXPECT_EQ(AddView(other, view), D4R_ERROR_LIMIT);
    EXPECT_THAT(other.error(), HasSubstr("18 MiB of memory for all its clients; 16 are in use"));
    EXPECT_EQ(d4r_buffer_create(other.get(), 1 << 20, &buffer, &memory), D4R_ERROR_LIMIT);
    EXPECT_EQ(scene.Run(), D4R_OK);
    ASSERT_EQ(d4r_view_release(greedy.get(), kept), D4R_OK);
    EXPECT_TRUE(Eventually([&] { return AddView(other, view) == D4R_OK; }));
  }
}

TEST(BudgetTest, TheRealDaemonGrantsHalfOfTheMachineAtMost) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "the sanitizer touches gigabytes of its own";
#endif
  DaemonProcess daemon;
  daemon.StartCommand({D4RD_PATH, "--backend=cpu"});
  const d4r_view_desc desc = {sizeof desc, 0, "K", D4R_MAX_SIDE, D4R_MAX_SIDE, 4096, 4096};
  std::list<TestClient> clients;
  d4r_view view = 0;
  for (d4r_status first = D4R_OK; first == D4R_OK;) {
    d4r_client* client = clients.emplace_back(daemon).get();
    first = d4r_view_create(client, &desc, &view);
    if (clients.size() == 64) GTEST_SKIP() << "this machine has room for every client";
    while (first == D4R_OK && d4r_view_create(client, &desc, &view) == D4R_OK) {
    }
  }
  EXPECT_THAT(clients.back().error(), HasSubstr("of memory for all its clients"));
  EXPECT_LE(daemon.Metric(R"(d4r_memory_bytes{use="views"})"),
            sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2);
}

}  // namespace
}  // namespace d4r
