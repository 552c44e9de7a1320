// The order of work around a cut, on the null driver. A gate holds the first part, so a call that waits for
// it never returns.
#include <csignal>
#include <future>

#include "tests/client/vulkan/layer/fixture.h"
#include "tests/client/vulkan/layer/null_driver/null_driver.h"

namespace d4r::layer_test {
namespace {

using null_driver::Ran;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr uint32_t kBefore = 1;  // labels in the recording that is cut
constexpr uint32_t kAfter = 2;
constexpr uint64_t kLongNs = 20'000'000'000;
constexpr uint64_t kShortNs = 2'000'000;

struct Point {
  VkSemaphore semaphore;
  uint64_t value = 0;
};

struct Batch {
  std::vector<Point> waits;
  std::vector<VkCommandBuffer> buffers;
  std::vector<Point> signals;
};

template <typename Item, typename Function>
auto Map(const std::vector<Item>& items, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const Item&>>> results;
  results.reserve(items.size());
  for (const Item& item : items) results.push_back(std::invoke(function, item));
  return results;
}

template <typename Items>
uint32_t Count(const Items& items) {
  return items.size();
}

// The parameter says whether to use vkQueueSubmit2.
class QueueTest : public LayerTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    daemon.Start();
    StartGame();
  }
  void TearDown() override { null_driver::Release(kBefore); }

  void StartGame() {
    StartNullDriver();
    view = OpenView();
    fence = gpu->MakeFence();
    binary = gpu->MakeSemaphore();
    timeline = gpu->MakeSemaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    cut = Cut(kBefore, kAfter);
    null_driver::Hold(kBefore);
  }

  VkCommandBuffer Cut(uint32_t before, uint32_t after, VkCommandBufferUsageFlags flags = 0) const {
    VkCommandBuffer commands = gpu->MakeCommands();
    Begin(commands, flags);
    vkCmdDraw(commands, 3, 1, before, 0);
    EXPECT_EQ(view->Record(commands), D4R_LAYER_OK);
    vkCmdDraw(commands, 3, 1, after, 0);
    End(commands);
    return commands;
  }

  VkCommandBuffer Work(uint32_t label) const {
    VkCommandBuffer commands = gpu->MakeCommands();
    Begin(commands);
    vkCmdDraw(commands, 3, 1, label, 0);
    End(commands);
    return commands;
  }

  const VkTimelineSemaphoreSubmitInfo* ValuesOf(const Batch& batch) {
    return scratch.KeepOne(
        VkTimelineSemaphoreSubmitInfo{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr,
                                      Count(batch.waits), scratch.Keep(Map(batch.waits, &Point::value)),
                                      Count(batch.signals), scratch.Keep(Map(batch.signals, &Point::value))});
  }

  VkSubmitInfo Describe(const Batch& batch) {
    return {VK_STRUCTURE_TYPE_SUBMIT_INFO,
            ValuesOf(batch),
            Count(batch.waits),
            scratch.Keep(Map(batch.waits, &Point::semaphore)),
            scratch.Keep(
                std::vector<VkPipelineStageFlags>(batch.waits.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT)),
            Count(batch.buffers),
            scratch.Keep(batch.buffers),
            Count(batch.signals),
            scratch.Keep(Map(batch.signals, &Point::semaphore))};
  }

  VkSubmitInfo2 Describe2(const Batch& batch) {
    const auto semaphore = [](const Point& point) {
      return VkSemaphoreSubmitInfo{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, point.semaphore,
                                   point.value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    };
    const auto buffer = [](VkCommandBuffer commands) {
      return VkCommandBufferSubmitInfo{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
    };
    return {VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
            nullptr,
            0,
            Count(batch.waits),
            scratch.Keep(Map(batch.waits, semaphore)),
            Count(batch.buffers),
            scratch.Keep(Map(batch.buffers, buffer)),
            Count(batch.signals),
            scratch.Keep(Map(batch.signals, semaphore))};
  }

  VkResult TrySubmit(uint32_t queue, const std::vector<Batch>& batches, VkFence signalled = VK_NULL_HANDLE) {
    const VkResult result =
        GetParam()
            ? vkQueueSubmit2(gpu->queue(queue), batches.size(),
                             scratch.Keep(Map(batches, [&](const Batch& batch) { return Describe2(batch); })),
                             signalled)
            : vkQueueSubmit(gpu->queue(queue), batches.size(),
                            scratch.Keep(Map(batches, [&](const Batch& batch) { return Describe(batch); })),
                            signalled);
    scratch.Scribble();
    return result;
  }

  void Submit(uint32_t queue, const Batch& batch, VkFence signalled = VK_NULL_HANDLE) {
    EXPECT_EQ(TrySubmit(queue, {batch}, signalled), VK_SUCCESS);
  }

  // Returns once the driver has the first part.
  void SubmitCut(const std::vector<Point>& signals = {}, VkFence signalled = VK_NULL_HANDLE) {
    Submit(0, {{}, {cut}, signals}, signalled);
    EXPECT_TRUE(Eventually([] { return null_driver::IsWaitingAt(kBefore); }));
  }

  VkSwapchainKHR MakeSwapchain(VkSwapchainKHR old = VK_NULL_HANDLE) const {
    const VkHeadlessSurfaceCreateInfoEXT info = {VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    Check(vkCreateHeadlessSurfaceEXT(gpu->instance(), &info, nullptr, &surface));
    VkSwapchainKHR swapchain = gpu->Make(
        vkCreateSwapchainKHR, vkDestroySwapchainKHR,
        {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR, .surface = surface, .oldSwapchain = old});
    vkDestroySurfaceKHR(gpu->instance(), surface, nullptr);
    return swapchain;
  }

  VkResult Present(uint32_t queue, VkSwapchainKHR swapchain, uint32_t label,
                   const std::vector<VkSemaphore>& waits) {
    VkResult* each = scratch.KeepOne(VK_RESULT_MAX_ENUM);
    const VkResult result = vkQueuePresentKHR(
        gpu->queue(queue), scratch.KeepOne(VkPresentInfoKHR{
                               VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, Count(waits), scratch.Keep(waits),
                               1, scratch.KeepOne(swapchain), scratch.KeepOne(label), each}));
    EXPECT_EQ(*each, result);
    scratch.Scribble();
    return result;
  }

  VkResult Wait(const std::vector<VkFence>& fences, VkBool32 all, uint64_t timeout_ns) const {
    return vkWaitForFences(gpu->device(), fences.size(), fences.data(), all, timeout_ns);
  }

  // Opens the gate while `call` is under way, and returns what had run when that ended.
  static std::vector<uint32_t> RanAtTheEndOf(const std::function<void()>& call) {
    std::future<std::vector<uint32_t>> ran = std::async(std::launch::async, [&] {
      call();
      return Ran();
    });
    ran.wait_for(std::chrono::milliseconds(20));
    null_driver::Release(kBefore);
    return ran.get();
  }

  std::vector<uint32_t> Finish() const {
    return RanAtTheEndOf([&] { vkDeviceWaitIdle(gpu->device()); });
  }

  std::unique_ptr<View> view;
  VkFence fence;
  VkSemaphore binary;
  VkSemaphore timeline;
  VkCommandBuffer cut;
  Scratch scratch;
};

INSTANTIATE_TEST_SUITE_P(BothSubmits, QueueTest, testing::Bool());

TEST_P(QueueTest, TheGameGoesOnWhileTheFirstPartRuns) {
  VkSwapchainKHR swapchain = MakeSwapchain();
  SubmitCut();
  Submit(0, {{}, {Work(3)}, {{binary}}}, fence);
  EXPECT_EQ(Present(0, swapchain, 4, {binary}), VK_SUCCESS);
  Submit(0, {{}, {Cut(5, 6)}});
  EXPECT_THAT(Ran(), IsEmpty());
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter, 3, 4, 5, 6));
  EXPECT_EQ(daemon.Metric("d4r_frames_total{engine=\"Nearest\"}"), 2);
}

TEST_P(QueueTest, TheSecondPartWaitsForTheDaemon) {
  daemon.Halt();
  SubmitCut({}, fence);
  null_driver::Release(kBefore);
  EXPECT_EQ(Wait({fence}, VK_TRUE, 10 * kShortNs), VK_TIMEOUT);
  EXPECT_THAT(Ran(), ElementsAre(kBefore));
  daemon.Signal(SIGCONT);
  EXPECT_EQ(Wait({fence}, VK_TRUE, kLongNs), VK_SUCCESS);
  EXPECT_THAT(Ran(), ElementsAre(kBefore, kAfter));
}

TEST_P(QueueTest, BatchesKeepTheirWaitsAndSignals) {
  null_driver::Hold(7);
  const auto value = [&] {
    uint64_t now = 0;
    Check(vkGetSemaphoreCounterValue(gpu->device(), timeline, &now));
    return now;
  };
  EXPECT_EQ(TrySubmit(0,
                      {{{}, {Work(3)}, {{timeline, 1}}},
                       {{{timeline, 1}}, {Work(4), cut, Cut(5, 6), Work(7)}, {{binary}, {timeline, 2}}},
                       {},
                       {{{binary}}, {Cut(8, 9)}, {{timeline, 3}}}},
                      fence),
            VK_SUCCESS);
  EXPECT_TRUE(Eventually([] { return null_driver::IsWaitingAt(kBefore); }));
  EXPECT_EQ(value(), 1);
  null_driver::Release(kBefore);
  EXPECT_TRUE(Eventually([] { return null_driver::IsWaitingAt(7) && Ran().size() == 6; }));
  EXPECT_EQ(value(), 1);
  EXPECT_EQ(vkGetFenceStatus(gpu->device(), fence), VK_NOT_READY);
  null_driver::Release(7);
  EXPECT_EQ(Wait({fence}, VK_TRUE, kLongNs), VK_SUCCESS);
  EXPECT_EQ(value(), 3);
  EXPECT_THAT(Ran(), ElementsAre(3, 4, kBefore, kAfter, 5, 6, 7, 8, 9));
}

TEST_P(QueueTest, AnIndependentQueueIsNotHeldUp) {
  SubmitCut({{timeline, 1}});
  Submit(1, {{}, {Work(3)}, {{binary}}});
  Submit(2, {{{binary}}, {Work(4)}}, fence);
  EXPECT_EQ(Wait({fence}, VK_TRUE, kLongNs), VK_SUCCESS);
  EXPECT_EQ(vkQueueWaitIdle(gpu->queue(1)), VK_SUCCESS);
  EXPECT_THAT(Ran(), ElementsAre(3, 4));
}

TEST_P(QueueTest, AnotherQueueCutsMeanwhile) {
  const std::unique_ptr<View> first = std::exchange(view, OpenView());
  SubmitCut();
  Submit(1, {{}, {Cut(3, 4)}}, fence);
  EXPECT_EQ(Wait({fence}, VK_TRUE, kLongNs), VK_SUCCESS);
  EXPECT_THAT(Finish(), ElementsAre(3, 4, kBefore, kAfter));
}

TEST_P(QueueTest, SemaphoresOrderAChainOfQueues) {
  VkSemaphore second = gpu->MakeSemaphore();
  VkSwapchainKHR swapchain = MakeSwapchain();
  SubmitCut({{binary}});
  Submit(1, {{{binary}}, {Work(3)}, {{timeline, 1}}});
  Submit(1, {{}, {Work(4)}, {{timeline, 2}}});
  Submit(2, {{{timeline, 2}}, {Work(5)}, {{second}}});
  EXPECT_EQ(Present(3, swapchain, 6, {second}), VK_SUCCESS);
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter, 3, 4, 5, 6));
}

TEST_P(QueueTest, OneBinarySemaphoreGoesBackAndForth) {
  SubmitCut({{binary}});
  Submit(1, {{{binary}}, {Work(3)}, {{binary}}});
  Submit(0, {{{binary}}, {Cut(4, 5)}, {{binary}}});
  Submit(1, {{{binary}}, {Work(6)}});
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter, 3, 4, 5, 6));
}

// The driver must have the first signal's wait before it gets the second signal.
TEST_P(QueueTest, ABinarySemaphoreIsSignalledAgainWhileItsWaitIsDeferred) {
  Submit(1, {{}, {Work(3)}, {{binary}}});
  SubmitCut();
  Submit(0, {{{binary}}, {Work(4)}, {{timeline, 1}}});
  Submit(1, {{{timeline, 1}}, {Work(5)}, {{binary}}});
  Submit(2, {{{binary}}, {Work(6)}});
  EXPECT_THAT(Finish(), ElementsAre(3, kBefore, kAfter, 4, 5, 6));
}

TEST_P(QueueTest, TheFirstPartWaitsForASignalThatIsSubmittedLater) {
  Submit(0, {{{timeline, 1}}, {cut}, {{timeline, 2}}});
  Submit(1, {{}, {Work(3)}, {{timeline, 1}}});
  Submit(1, {{{timeline, 2}}, {Work(4)}});
  EXPECT_THAT(Finish(), ElementsAre(3, kBefore, kAfter, 4));
}

TEST_P(QueueTest, TheFirstPartWaitsForTheHost) {
  null_driver::Release(kBefore);
  Submit(0, {{{timeline, 1}}, {cut}, {{timeline, 2}}}, fence);
  EXPECT_EQ(Wait({fence}, VK_TRUE, kShortNs), VK_TIMEOUT);
  EXPECT_THAT(Ran(), IsEmpty());
  const VkSemaphoreSignalInfo signal = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, 1};
  Check(vkSignalSemaphore(gpu->device(), &signal));
  const uint64_t done = 2;
  const VkSemaphoreWaitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &done};
  EXPECT_EQ(vkWaitSemaphores(gpu->device(), &wait, kLongNs), VK_SUCCESS);
  EXPECT_THAT(Ran(), ElementsAre(kBefore, kAfter));
}

// Queue 1's wait is met by queue 2. If it were deferred until the cut's later signal, nothing would ever run.
TEST_P(QueueTest, AWaitForAnEarlierValueDoesNotWaitForTheCut) {
  Submit(0, {{{timeline, 2}}, {cut}, {{timeline, 3}}});
  Submit(1, {{{timeline, 1}}, {Work(4)}, {{timeline, 2}}});
  Submit(2, {{}, {Work(3)}, {{timeline, 1}}});
  EXPECT_THAT(Finish(), ElementsAre(3, 4, kBefore, kAfter));
}

TEST_P(QueueTest, AWaitComesBeforeTheCutThatSignalsIt) {
  VkSwapchainKHR swapchain = MakeSwapchain();
  Submit(1, {{{timeline, 1}}, {Work(3)}, {{binary}}});
  SubmitCut({{timeline, 1}});
  EXPECT_EQ(Present(2, swapchain, 4, {binary}), VK_SUCCESS);
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter, 3, 4));
}

TEST_P(QueueTest, SparseBindsKeepTheirPlace) {
  SubmitCut({{binary}});
  const auto bind = [&](uint32_t queue, const Batch& batch, uint32_t label, VkFence signalled) {
    const auto* range = scratch.KeepOne(
        VkSparseBufferMemoryBindInfo{VK_NULL_HANDLE, 1, scratch.KeepOne(VkSparseMemoryBind{label})});
    const VkBindSparseInfo info = {.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                                   .pNext = ValuesOf(batch),
                                   .waitSemaphoreCount = Count(batch.waits),
                                   .pWaitSemaphores = scratch.Keep(Map(batch.waits, &Point::semaphore)),
                                   .bufferBindCount = 1,
                                   .pBufferBinds = range,
                                   .signalSemaphoreCount = Count(batch.signals),
                                   .pSignalSemaphores = scratch.Keep(Map(batch.signals, &Point::semaphore))};
    EXPECT_EQ(vkQueueBindSparse(gpu->queue(queue), 1, scratch.KeepOne(info), signalled), VK_SUCCESS);
    scratch.Scribble();
  };
  bind(0, {{}, {}, {{timeline, 1}}}, 3, VK_NULL_HANDLE);
  bind(1, {{{binary}, {timeline, 1}}}, 4, fence);
  EXPECT_THAT(RanAtTheEndOf([&] { gpu->Await(fence); }), ElementsAre(kBefore, kAfter, 3, 4));
}

TEST_P(QueueTest, FencesThatTheDriverHasNotSeenAreNotSignalled) {
  VkFence other = gpu->MakeFence();
  SubmitCut({}, fence);
  EXPECT_EQ(vkGetFenceStatus(gpu->device(), fence), VK_NOT_READY);
  EXPECT_EQ(Wait({fence}, VK_TRUE, 0), VK_TIMEOUT);
  EXPECT_EQ(Wait({fence, other}, VK_FALSE, kShortNs), VK_TIMEOUT);
  EXPECT_EQ(TrySubmit(1, {}, other), VK_SUCCESS);
  EXPECT_EQ(Wait({fence, other}, VK_FALSE, kLongNs), VK_SUCCESS);
  EXPECT_EQ(Wait({fence, other}, VK_FALSE, 0), VK_SUCCESS);
  EXPECT_EQ(Wait({other, fence}, VK_TRUE, kShortNs), VK_TIMEOUT);
  EXPECT_THAT(RanAtTheEndOf([&] { EXPECT_EQ(Wait({other, fence}, VK_TRUE, UINT64_MAX), VK_SUCCESS); }),
              ElementsAre(kBefore, kAfter));
}

TEST_P(QueueTest, AWaitForAnyFenceEndsWithTheDeferredOne) {
  VkFence never = gpu->MakeFence();
  SubmitCut();
  EXPECT_EQ(TrySubmit(0, {}, fence), VK_SUCCESS);
  EXPECT_THAT(RanAtTheEndOf([&] { EXPECT_EQ(Wait({never, fence}, VK_FALSE, UINT64_MAX), VK_SUCCESS); }),
              ElementsAre(kBefore, kAfter));
}

TEST_P(QueueTest, AQueuesIdleWaitsForItsDeferredWork) {
  SubmitCut({{binary}});
  Submit(1, {{{binary}}, {Work(3)}});
  EXPECT_THAT(RanAtTheEndOf([&] { EXPECT_EQ(vkQueueWaitIdle(gpu->queue(1)), VK_SUCCESS); }),
              ElementsAre(kBefore, kAfter, 3));
}

TEST_P(QueueTest, AnAcquireLetsThePresentPassThatFreesItsImage) {
  VkSwapchainKHR swapchain = MakeSwapchain();
  SubmitCut({{binary}});
  EXPECT_EQ(Present(0, swapchain, 3, {binary}), VK_SUCCESS);
  const auto acquire = [&](uint64_t timeout_ns) {
    uint32_t index = 0;
    return vkAcquireNextImageKHR(gpu->device(), swapchain, timeout_ns, VK_NULL_HANDLE, fence, &index);
  };
  null_driver::GiveImagesAfter(3);
  EXPECT_EQ(acquire(0), VK_NOT_READY);
  EXPECT_EQ(acquire(kShortNs), VK_TIMEOUT);
  EXPECT_THAT(RanAtTheEndOf([&] { EXPECT_EQ(acquire(UINT64_MAX), VK_SUCCESS); }),
              ElementsAre(kBefore, kAfter, 3));
}

TEST_P(QueueTest, TheResultOfADeferredPresentComesWithTheNextCall) {
  VkSwapchainKHR swapchain = MakeSwapchain();
  VkSwapchainKHR other = MakeSwapchain();
  null_driver::SetPresentResult(VK_ERROR_OUT_OF_DATE_KHR);
  SubmitCut();
  EXPECT_EQ(Present(0, swapchain, 3, {}), VK_SUCCESS);
  Finish();
  null_driver::SetPresentResult(VK_SUCCESS);
  EXPECT_EQ(Present(0, other, 4, {}), VK_SUCCESS);
  uint32_t index = 0;
  VkResult result = vkAcquireNextImageKHR(gpu->device(), swapchain, kLongNs, VK_NULL_HANDLE, fence, &index);
  if (result == VK_SUCCESS) result = Present(0, swapchain, 5, {});
  EXPECT_EQ(result, VK_ERROR_OUT_OF_DATE_KHR);
}

TEST_P(QueueTest, AWaitForAPresentWaitsUntilTheDriverHasIt) {
  VkSwapchainKHR swapchain = MakeSwapchain();
  SubmitCut();
  const uint64_t id = 5;
  const uint32_t label = 3;
  const VkPresentIdKHR ids = {VK_STRUCTURE_TYPE_PRESENT_ID_KHR, nullptr, 1, &id};
  const VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, &ids, 0, nullptr, 1, &swapchain, &label};
  Check(vkQueuePresentKHR(gpu->queue(), &info));
  const auto wait = D4R_FIND(*gpu, vkWaitForPresentKHR);
  EXPECT_EQ(wait(gpu->device(), swapchain, id - 1, 0), VK_SUCCESS);
  EXPECT_EQ(wait(gpu->device(), swapchain, id, kShortNs), VK_TIMEOUT);
  EXPECT_THAT(RanAtTheEndOf([&] { Check(wait(gpu->device(), swapchain, id, UINT64_MAX)); }),
              ElementsAre(kBefore, kAfter, label));
}

TEST_P(QueueTest, AFirstPartThatDoesNotEndIsGivenUpOn) {
  view.reset();
  DestroyDevice();
  setenv("D4R_FRAME_TIMEOUT_MS", "1000", 1);
  StartGame();
  VkSwapchainKHR swapchain = MakeSwapchain();
  SubmitCut();
  EXPECT_EQ(Present(0, swapchain, 3, {}), VK_SUCCESS);
  // This waits until the driver has the present.
  MakeSwapchain(swapchain);
  EXPECT_THAT(LogLines("scaled plainly"), testing::SizeIs(1));
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter, 3));
  EXPECT_EQ(daemon.Metric("d4r_frames_total{engine=\"Nearest\"}"), 0);
}

TEST_P(QueueTest, ASwapchainOutlivesItsDeferredPresent) {
  const size_t objects = gpu->objects();
  VkSwapchainKHR swapchain = MakeSwapchain();
  SubmitCut();
  EXPECT_EQ(Present(0, swapchain, 3, {}), VK_SUCCESS);
  EXPECT_THAT(RanAtTheEndOf([&] { gpu->ReleaseSince(objects); }), ElementsAre(kBefore, kAfter, 3));
}

TEST_P(QueueTest, ARecordingIsSubmittedAgainWhileItIsPending) {
  cut = Cut(kBefore, kAfter, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
  SubmitCut();
  Submit(0, {{}, {cut, cut}});
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter, kBefore, kAfter, kBefore, kAfter));
}

TEST_P(QueueTest, AViewIsClosedUnderItsFrame) {
  SubmitCut({}, fence);
  EXPECT_EQ(view->Close(), D4R_LAYER_OK);
  EXPECT_THAT(Finish(), ElementsAre(kBefore, kAfter));
}

// The game may free what it has submitted as soon as it sees the last signal.
TEST_P(QueueTest, AllIsDestroyedRightAfterTheSignal) {
  null_driver::Release(kBefore);
  for (int round = 0; round < 100; ++round) {
    const size_t objects = gpu->objects();
    VkCommandBuffer commands = gpu->MakeCommands(gpu->MakePool());
    VkSemaphore done = gpu->MakeSemaphore(VK_SEMAPHORE_TYPE_TIMELINE);
    Begin(commands);
    EXPECT_EQ(view->Record(commands), D4R_LAYER_OK);
    End(commands);
    const uint64_t value = 1;
    Submit(0, {{}, {commands}, {{done, value}}});
    const VkSemaphoreWaitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &done, &value};
    ASSERT_EQ(vkWaitSemaphores(gpu->device(), &wait, kLongNs), VK_SUCCESS);
    gpu->ReleaseSince(objects);
  }
}

// It cannot be copied, so the game's thread must stay until the driver has had it.
TEST_P(QueueTest, AnUnknownStructInASubmitMakesTheGameWait) {
  SubmitCut();
  const VkBaseInStructure unknown = {static_cast<VkStructureType>(1999999000)};
  VkSubmitInfo batch = Describe({{}, {Work(3)}});
  VkSubmitInfo2 batch2 = Describe2({{}, {Work(3)}});
  batch.pNext = batch2.pNext = &unknown;
  EXPECT_THAT(RanAtTheEndOf([&] {
                Check(GetParam() ? vkQueueSubmit2(gpu->queue(), 1, &batch2, fence)
                                 : vkQueueSubmit(gpu->queue(), 1, &batch, fence));
              }),
              ElementsAre(kBefore, kAfter, 3));
}

TEST_P(QueueTest, ALostDeviceEndsEveryWait) {
  SubmitCut({{binary}}, fence);
  Submit(1, {{{binary}}, {Work(3)}});
  null_driver::LoseDevice();
  EXPECT_EQ(Wait({fence}, VK_TRUE, UINT64_MAX), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkQueueWaitIdle(gpu->queue(1)), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkDeviceWaitIdle(gpu->device()), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(TrySubmit(0, {{{}, {Cut(4, 5)}}}), VK_ERROR_DEVICE_LOST);
}

}  // namespace
}  // namespace d4r::layer_test
