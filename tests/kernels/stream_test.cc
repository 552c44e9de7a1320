// What Device and Stream promise beyond ops.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "kernels/device/transfer.h"
#include "tests/support/test_devices.h"

namespace d4r::test {
namespace {

using StreamTest = DeviceTest;

TEST_P(StreamTest, AWaitHoldsLaterWorkUntilTheWordArrivesAcrossWrapAround) {
  const auto page = Check(device_->AllocateHost(256));
  const auto stream = Check(device_->CreateStream());
  const std::atomic_ref ready(static_cast<uint32_t*>(page->host())[0]);
  const std::atomic_ref done(static_cast<uint32_t*>(page->host())[32]);
  std::atomic<bool> notified = false;
  ready = 0xfffffffeU;
  Check(stream->WaitWord(page->address(), 1));
  Check(stream->WriteWord(page->address() + 128, 9));
  Check(stream->Notify([](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &notified));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_FALSE(Check(stream->Idle()));
  EXPECT_EQ(done, 0U);
  ready = 2;
  Check(stream->Synchronize());
  EXPECT_EQ(done, 9U);
  EXPECT_TRUE(notified);
  EXPECT_TRUE(Check(stream->Idle()));
}

TEST_P(StreamTest, CopiesRowsAndClears) {
  const auto stream = Check(device_->CreateStream());
  const auto from = Check(Upload<uint8_t>(*device_, *stream, {1, 2, 3, 4, 5, 6}));
  const auto to = Check(Upload(*device_, *stream, std::vector<uint8_t>(9, 7)));
  Check(stream->CopyRows(to->address() + 1, 4, from->address(), 3, 2, 2));
  Check(stream->Zero(to->address() + 7, 1));
  EXPECT_EQ(Check(Download<uint8_t>(*device_, *stream, *to)),
            (std::vector<uint8_t>{7, 1, 2, 7, 7, 4, 5, 0, 7}));
}

TEST_P(StreamTest, ClearsAnyRangeOfBytes) {
  const auto stream = Check(device_->CreateStream());
  for (int first = 0; first < 5; ++first) {
    for (const int bytes : {1, 3, 4, 10}) {
      std::vector<uint8_t> wanted(16, 7);
      const auto buffer = Check(Upload(*device_, *stream, wanted));
      Check(stream->Zero(buffer->address() + first, bytes));
      std::fill_n(wanted.begin() + first, bytes, 0);
      EXPECT_EQ(Check(Download<uint8_t>(*device_, *stream, *buffer)), wanted) << bytes << " from " << first;
    }
  }
}

TEST_P(StreamTest, ReadsAndWritesAMappingInItsTurn) {
  constexpr size_t kPage = 4096;
  // Shared, as a client's is.
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(page, MAP_FAILED);
  const absl::Cleanup unmap = [page] { munmap(page, kPage); };
  auto* words = static_cast<uint32_t*>(page);
  const auto mapped = Check(device_->MapHost(page, kPage));
  const auto between = Check(device_->Allocate(256));
  const auto stream = Check(device_->CreateStream());
  const auto at = [&](int word) { return mapped->address() + word * sizeof(uint32_t); };
  Check(stream->WaitWord(at(0), 1));
  Check(stream->CopyRows(between->address(), 4, at(100), 8, 4, 2));
  Check(stream->CopyRows(at(200), 8, between->address(), 4, 4, 2));
  Check(stream->CopyRows(between->address(), 4, at(202), 4, 4, 1));
  Check(stream->CopyRows(at(300), 4, between->address(), 4, 4, 1));
  words[100] = 5;
  words[102] = 6;
  words[201] = 7;
  std::atomic_ref(words[0]).store(1);
  Check(stream->Synchronize());
  EXPECT_EQ((std::array{words[200], words[201], words[202], words[300]}), (std::array{5U, 7U, 6U, 6U}));
}

TEST_P(StreamTest, AnImpossibleAllocationFailsCleanly) {
  EXPECT_TRUE(absl::IsResourceExhausted(device_->Allocate(size_t{1} << 50).status()));
  EXPECT_TRUE(device_->Allocate(1 << 20).ok());
}

INSTANTIATE_TEST_SUITE_P(All, StreamTest, testing::ValuesIn(BackendNames()), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(Vulkan, StreamTest, testing::Values("vulkan"), NameOfDevice);
INSTANTIATE_TEST_SUITE_P(StandIn, StreamTest, testing::Values("fake_hip"), NameOfDevice);

}  // namespace
}  // namespace d4r::test
