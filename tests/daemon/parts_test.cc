// The daemon's rules that need no process.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <random>

#include "daemon/loop/log.h"
#include "daemon/metrics/http_server.h"
#include "daemon/scheduler/fair_share.h"
#include "daemon/scheduler/hang.h"
#include "proto/bounds.h"
#include "proto/sockets.h"

namespace d4r {
namespace {

TEST(MetricsAddressTest, OnlyWhatIsCertainlyLoopbackGoesWithoutAWarning) {
  for (const char* address : {"127.0.0.1:9464", "127.3.2.1:1", "localhost:9464", "[::1]:9464"}) {
    EXPECT_TRUE(IsLoopback(address)) << address;
  }
  for (const char* address : {"0.0.0.0:9464", "0:9464", "[::]:9464", "192.0.2.1:127", "127.example:1"}) {
    EXPECT_FALSE(IsLoopback(address)) << address;
  }
}

TEST(FairShareTest, BusyClientsGetEqualTimeAndAnIdleOneSavesNothingUp) {
  constexpr std::array<double, 3> kFrameMs = {0.5, 8, 2};
  FairShare share;
  std::array<FairShare::Account, 3> accounts;
  std::array<double, 3> used = {};
  const auto run_frames = [&](int clients, int frames) {
    used = {};
    for (int i = 0; i < frames; ++i) {
      const auto next = std::ranges::min_element(accounts.begin(), accounts.begin() + clients, {},
                                                 [&](const auto& account) { return share.Rank(account); });
      const auto index = next - accounts.begin();
      share.Start(*next);
      FairShare::Charge(*next, kFrameMs[index]);
      used[index] += kFrameMs[index];
    }
  };
  run_frames(2, 1000);
  EXPECT_NEAR(used[0], used[1], kFrameMs[1]);
  run_frames(3, 200);
  EXPECT_NEAR(used[2], used[0], kFrameMs[1]);
  EXPECT_NEAR(used[2], used[1], 2 * kFrameMs[1]);
}

// 0 if a frame may run for an hour.
int SecondsToHang(const DeviceInfo& device, bool runs_module, bool ready = true) {
  for (int seconds = 1; seconds <= 3600; ++seconds) {
    const auto checks = static_cast<int>(std::chrono::seconds(seconds) / kCheckInterval);
    if (!CheckForHang(device, runs_module, {checks, ready ? checks : 0}).ok()) return seconds;
  }
  return 0;
}

TEST(HangTest, OurKernelsHangOnlyOnARealGpuWhetherOrNotItHasAnAddress) {
  for (const char* address : {"0000:03:00.0", ""}) {
    DeviceInfo device = {.is_gpu = true};
    device.pci_address = address;
    EXPECT_EQ(SecondsToHang(device, /*runs_module=*/false), 30) << address;
    device.software_driver = true;
    EXPECT_EQ(SecondsToHang(device, /*runs_module=*/false), 0) << address;
  }
  EXPECT_EQ(SecondsToHang({.is_gpu = false}, /*runs_module=*/false), 0);
}

TEST(HangTest, AModuleGetsASecondOnceItsInputsAreReadyOnAGpuThatEvictsNothing) {
  DeviceInfo gpu = {.is_gpu = true};
  EXPECT_EQ(SecondsToHang(gpu, /*runs_module=*/true), 1);
  EXPECT_EQ(SecondsToHang(gpu, /*runs_module=*/true, /*ready=*/false), 30);
  gpu.may_be_evicted = true;
  EXPECT_EQ(SecondsToHang(gpu, /*runs_module=*/true), 30);
  EXPECT_EQ(SecondsToHang({.is_gpu = false}, /*runs_module=*/true), 30);
}

TEST(PrintableTest, KeepsLettersAndReplacesTheRest) {
  EXPECT_EQ(Printable("Caf\u00e9 \u30b2\U0001f3ae", 63), "Caf\u00e9 \u30b2\U0001f3ae");
  EXPECT_EQ(Printable(std::string("a\0\r\x7f", 4), 63), "a???");
  EXPECT_EQ(Printable("\xc2\x9b", 63), "??");       // a control character
  EXPECT_EQ(Printable("\xc0\xaf", 63), "??");       // overlong
  EXPECT_EQ(Printable("\xed\xa0\x80", 63), "???");  // a surrogate
  EXPECT_EQ(Printable("\xe3\x82", 63), "??");       // cut short
  EXPECT_EQ(Printable("ab\u30b2", 4), "ab");
}

TEST(BoundsTest, AgreesWithWideArithmetic) {
  std::mt19937_64 random(2);
  const auto any_magnitude = [&](int bits) { return random() >> (63 - random() % bits); };
  int accepted = 0;
  for (int i = 0; i < 200000; ++i) {
    const d4r_ring_image image = {.offset = any_magnitude(64),
                                  .pitch = static_cast<uint32_t>(any_magnitude(32)),
                                  .x = static_cast<uint32_t>(any_magnitude(32)),
                                  .y = static_cast<uint32_t>(any_magnitude(32))};
    const uint32_t pixel = 2 << random() % 4;
    const uint32_t width = 1 + any_magnitude(13);
    const uint32_t height = 1 + any_magnitude(13);
    const __uint128_t right = (__uint128_t{image.x} + width) * pixel;
    const __uint128_t last_row = __uint128_t{image.y} + height - 1;
    const __uint128_t end = image.offset + last_row * image.pitch + right;
    const uint64_t bytes = static_cast<uint64_t>(end) - random() % 2;  // on the edge

    uint64_t start = 0;
    d4r_why why;
    const bool fits = d4r_check_image(&image, pixel, width, height, bytes, &start, &why);
    ASSERT_EQ(fits, end <= bytes && (right <= image.pitch || last_row == 0));
    if (!fits) continue;
    ++accepted;
    ASSERT_TRUE(start + __uint128_t{height - 1} * image.pitch + width * pixel == end);
  }
  EXPECT_GT(accepted, 10000);
}

TEST(WordsTest, ComparisonsSurviveTheWrap) {
  uint32_t word = UINT32_MAX;
  EXPECT_FALSE(d4r_word_reached(&word, 1));
  d4r_word_advance(&word, 1);
  EXPECT_TRUE(d4r_word_reached(&word, UINT32_MAX));
  d4r_word_advance(&word, UINT32_MAX);
  EXPECT_EQ(word, 1);
}

TEST(SocketDirTest, FollowsTheEnvironment) {
  char dir[32];
  const auto find = [&](const char* chosen, const char* runtime) {
    setenv("D4R_SOCKET_DIR", chosen, 1);
    setenv("XDG_RUNTIME_DIR", runtime, 1);
    return d4r_socket_dir(dir, sizeof dir) == 0 ? std::string(dir) : "too long";
  };
  EXPECT_EQ(find("/a", "/b"), "/a");
  EXPECT_EQ(find("", "/b"), "/b/d4r");
  EXPECT_EQ(find("", ""), "/tmp/d4r-" + std::to_string(geteuid()));
  EXPECT_EQ(find(std::string(sizeof dir, 'x').c_str(), ""), "too long");
}

}  // namespace
}  // namespace d4r
